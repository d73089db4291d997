# The paper's seven GLUE tasks with one recipe. Each has only its own description, the wording of its labels, and its
# data. By itself, this part gives each task 500 training texts, and true answers about 100 of them.
name: glue/general/all
use: [stacks/question]
repeats: 3

task:
  unlabelled: {sample: 500}

sweep:
  grid:
    use.task:
      - glue/general/sst2
      - glue/general/cola
      - glue/general/qqp
      - glue/general/mrpc
      - glue/general/rte
      - glue/general/qnli
      - glue/general/mnli
