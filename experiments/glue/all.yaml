# The paper's seven GLUE tasks, scored on their whole validation sets.
name: glue/all
repeats: 3

sweep:
  grid:
    use: [glue/sst2, glue/cola, glue/qqp, glue/mrpc, glue/rte, glue/qnli, glue/mnli]
