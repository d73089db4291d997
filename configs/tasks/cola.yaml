task:
  name: cola
  description: English sentences, sorted by whether they are grammatical.
  labels:
    - name: unacceptable
      description: ungrammatical
      text: The cat the on sat mat.
    - name: acceptable
      description: grammatical
      text: The cat sat on the mat.
  metric: mcc
  eval: {dataset: glue/cola, split: validation}
  train: {dataset: glue/cola, split: train}
