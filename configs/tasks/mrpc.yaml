task:
  name: mrpc
  description: Pairs of sentences from the news, sorted by whether they mean the same.
  labels:
    - {name: not_equivalent, description: one that tells something else about the same event}
    - {name: equivalent, description: one that says the same in other words}
  metric: f1
  eval: {dataset: glue/mrpc, split: validation}
  train: {dataset: glue/mrpc, split: train}
