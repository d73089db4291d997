task:
  name: rte
  description: Pairs of texts from the news, sorted by whether the second follows from the first.
  labels:
    - name: entailment
      description: one that must be true if the first is
      text: The firm said on Monday that it would close two plants.
      text2: The firm will close two plants.
    - name: not_entailment
      description: one that does not follow from the first
      text: The firm said on Monday that it would close two plants.
      text2: The firm was founded in Texas.
  metric: accuracy
  eval: {dataset: glue/rte, split: validation}
  train: {dataset: glue/rte, split: train}
