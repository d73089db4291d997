# Makes the models on which make verify measures corrections, confidence and explanations.
name: suite/checks
use: [suite/all]
repeats: 1

sweep:
  cases:
    names: {use.teacher: teachers/none}
    no anchors: {use.teacher: teachers/none, seeds.anchors: 0}
    rows: {judge: {plugin: likelihood}}
    answers: {chain.pick: margin}
