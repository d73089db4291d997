# Scores the defaults on eight tasks, with more and more to learn from.
# The defaults were chosen on the pools' own labels, and not on the test files.
name: suite
use: [suite/all]

sweep:
  cases:
    names: {use.teacher: teachers/none}
    rows: {judge: {plugin: likelihood}}
    answers: {chain.pick: margin}
    answers at random: {chain.pick: random}
  baseline: {case: answers}
