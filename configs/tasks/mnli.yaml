task:
  name: mnli
  description: Pairs of sentences, sorted by whether the second follows from the first, may be true, or contradicts it.
  labels:
    - name: entailment
      description: one that must be true if the first is
      text: A man is reading a book in the park.
      text2: A man is reading.
    - name: neutral
      description: one that adds something which may or may not be true
      text: A man is reading a book in the park.
      text2: A man is studying for an exam.
    - name: contradiction
      description: one that must be false if the first is true
      text: A man is reading a book in the park.
      text2: Nobody is in the park.
  metric: accuracy
  eval: {dataset: glue/mnli, split: validation_matched}
  train: {dataset: glue/mnli, split: train}
