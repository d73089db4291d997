# The task with pairs that the ablations use. Like ablations/sst2, it is scored on training rows.
name: ablations/mrpc
use: [glue/mrpc]
repeats: 3

task:
  eval: {split: train, sample: 2000}
