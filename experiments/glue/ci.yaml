# glue/all, cut down to a few minutes. A threshold is there to catch a broken recipe: each lies about two
# standard errors of so small a run under the task's usual score.
name: glue/ci

task:
  eval: {sample: 400}

seeds: {per_class: 30}
chain: {steps: 6}

sweep:
  grid:
    use: [glue/sst2, glue/cola, glue/qqp, glue/mrpc, glue/rte, glue/qnli, glue/mnli]

thresholds:
  - {task: sst2, check: score >= 0.86}
  - {task: cola, check: score >= 0.12}
  - {task: qqp, check: score >= 0.63}
  - {task: mrpc, check: accuracy >= 0.70}
  - {task: rte, check: score >= 0.55}
  - {task: qnli, check: score >= 0.68}
  - {task: mnli, check: score >= 0.43}
