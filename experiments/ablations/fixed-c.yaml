# The paper's Fig. 4: the score against a fixed C.
name: ablations/fixed-c
use: [ablations/sst2]

search: {c0: null}

sweep:
  grid:
    search.c: [0.01, 0.03, 0.1, 0.3, 1, 10, 100]
    chain.accept: [all, mh]
  baseline: {chain.accept: all}
