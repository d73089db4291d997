# The seven GLUE tasks of the paper. Those named under tasks/ take the default stack's prompts.
name: glue/all
repeats: 3

sweep:
  grid:
    use: [glue/sst2, tasks/cola, tasks/qqp, glue/mrpc, tasks/rte, tasks/qnli, glue/mnli]
