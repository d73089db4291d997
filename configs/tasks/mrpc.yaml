task:
  name: mrpc
  description: Pairs of sentences from the news, sorted by whether they mean the same.
  labels:
    - name: not_equivalent
      description: one that tells something else about the same event
      text: The firm said on Monday that it would close two plants.
      text2: Shares in the firm fell by three percent on Monday.
    - name: equivalent
      description: one that says the same in other words
      text: The firm said on Monday that it would close two plants.
      text2: Two plants will be closed, the firm said on Monday.
  metric: f1
  eval: {dataset: glue/mrpc, split: validation}
  train: {dataset: glue/mrpc, split: train}
