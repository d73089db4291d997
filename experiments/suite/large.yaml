# Scores the larger stack on the suite, once.
name: suite/large
use: [stacks/large, suite/all]
repeats: 1

sweep:
  cases:
    rows: {judge: {plugin: likelihood}}
    answers: {chain.pick: margin}
