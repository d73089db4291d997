# glue/all, cut down to a few minutes. The thresholds are meant to catch a broken recipe. Each is below the task's
# usual score by two or three standard errors of a run this small.
name: glue/ci

task:
  eval: {sample: 300}

seeds: {per_class: 30}
chain: {steps: 4}

sweep:
  grid:
    use: [glue/sst2, glue/cola, glue/qqp, glue/mrpc, glue/rte, glue/qnli, glue/mnli]

thresholds:
  - {task: sst2, check: score >= 0.88}
  - {task: cola, check: score >= 0.12}
  - {task: qqp, check: score >= 0.66}
  - {task: mrpc, check: accuracy >= 0.72}
  - {task: rte, check: score >= 0.55}
  - {task: qnli, check: score >= 0.70}
  - {task: mnli, check: score >= 0.49}
