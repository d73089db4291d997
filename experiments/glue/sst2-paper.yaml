# The method as published, at the paper's size: 100 seeds of each class, and 2,000 steps.
name: glue/sst2-paper
use: [stacks/paper, tasks/sst2]

models:
  writer: {precision: int8}
