task:
  name: qqp
  description: Pairs of questions, sorted by whether they ask the same.
  labels:
    - {name: not_duplicate, description: a different question on the same topic}
    - {name: duplicate, description: the same question in other words}
  metric: f1
  eval: {dataset: glue/qqp, split: validation}
  train: {dataset: glue/qqp, split: train}
