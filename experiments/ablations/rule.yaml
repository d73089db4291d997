# Does the gain come from the acceptance rule, or from having more text? Every case except the first has 280 texts.
name: ablations/rule

sweep:
  grid:
    use: [ablations/sst2, ablations/mrpc]
  cases:
    seeds only: {chain.accept: none}
    more seeds: {chain.accept: none, seeds.per_class: 140}
    fresh all: {chain.accept: all}
    fresh margin: {chain.accept: margin}
    fresh mh: {chain.accept: mh}
    fresh mh agreed: {chain.accept: mh, chain.label: agreed}
    fresh all large C: {chain.accept: all, search.c0: [200]}
    fresh mh large C: {chain.accept: mh, search.c0: [200]}
    # The proposals below depend on the chain's state, so the cases cannot share texts. Each runs only once.
    harder all: {repeats: 1, proposer.plugin: harder, chain.accept: all}
    harder mh: {repeats: 1, proposer.plugin: harder, chain.accept: mh}
    completion all: {repeats: 1, proposer.plugin: completion, chain.parent: alpha, chain.accept: all}
    completion alpha: {repeats: 1, proposer.plugin: completion, chain.parent: alpha, chain.accept: alpha}
    completion mh: {repeats: 1, proposer.plugin: completion, chain.parent: alpha, chain.prior: false}
    completion mh prior: {repeats: 1, proposer.plugin: completion, chain.parent: alpha, chain.prior: true}
    paper: {repeats: 1, use.stack: stacks/paper, seeds.per_class: 40, chain.steps: 40, features.0.embedder.precision: int8}
  baseline: {case: fresh all}
