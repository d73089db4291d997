task:
  name: sst2
  description: Sentences from film reviews, sorted by sentiment.
  labels:
    - {name: negative, text: A negative review of a terrible film.}
    - {name: positive, text: A positive review of a great film.}
  metric: accuracy
  eval: {dataset: glue/sst2, split: validation}
  train: {dataset: glue/sst2, split: train}
