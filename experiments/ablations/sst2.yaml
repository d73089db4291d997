# The ablations' single-text task: the GLUE recipe's texts, with the default features and machine. It
# is scored on training rows, which no run learns from, so that the results may set defaults.
name: ablations/sst2
use: [glue/sst2]
repeats: 3

task:
  eval: {split: train, sample: 3000}

features:
  - embedder: {plugin: local, precision: int8}

kernel: {plugin: rbf}
search: {c0: [20]}
