# The task with single texts that the ablations use. It has the GLUE recipe's prompts, with the default features and
# kernel. It is scored on training rows, which no run learns from, so that the results can guide the defaults without
# using the validation set.
name: ablations/sst2
use: [glue/sst2]
repeats: 3

task:
  eval: {split: train, sample: 3000}

features:
  - embedder: {plugin: local, precision: int8}

kernel: {plugin: rbf}
search: {c0: [20]}
