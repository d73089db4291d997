# The ablations' pair task, also scored on training rows.
name: ablations/mrpc
use: [glue/mrpc]
repeats: 3

task:
  eval: {split: train, sample: 2000}
