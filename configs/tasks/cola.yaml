task:
  name: cola
  description: English sentences, sorted by whether they are grammatical.
  labels:
    - {name: unacceptable, description: ungrammatical}
    - {name: acceptable, description: grammatical}
  metric: mcc
  eval: {dataset: glue/cola, split: validation}
  train: {dataset: glue/cola, split: train}
