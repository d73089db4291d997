# Tests the paper's central claim: with the same number of judged texts, is it better to pick those near the boundary?
name: glue/steering
use: [glue/general/all]

sweep:
  cases:
    true answers: {judge.budget: 100}
    model: {use.teacher: teachers/reader}
  grid:
    chain.pick: [random, margin]
  baseline: {chain.pick: random}
