task:
  name: qqp
  description: Pairs of questions, sorted by whether they ask the same.
  labels:
    - name: not_duplicate
      description: a different question on the same topic
      text: How can I learn to swim?
      text2: How deep is a swimming pool?
    - name: duplicate
      description: the same question in other words
      text: How can I learn to swim?
      text2: What is the best way to learn to swim?
  metric: f1
  eval: {dataset: glue/qqp, split: validation}
  train: {dataset: glue/qqp, split: train}
