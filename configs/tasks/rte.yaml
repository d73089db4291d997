task:
  name: rte
  description: Pairs of texts from the news, sorted by whether the second follows from the first.
  labels:
    - {name: entailment, description: one that must be true if the first is}
    - {name: not_entailment, description: one that does not follow from the first}
  metric: accuracy
  eval: {dataset: glue/rte, split: validation}
  train: {dataset: glue/rte, split: train}
