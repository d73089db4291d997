# How few support sentences are enough? A run has at most 280 examples, so the last value means no limit.
name: ablations/max-support

sweep:
  grid:
    use: [ablations/sst2, ablations/mrpc]
    chain.accept: [all, mh]
    chain.max_support: [8, 16, 32, 64, 128, 280]
  baseline: {chain.accept: all, chain.max_support: 280}
