task:
  name: qnli
  description: A question and a sentence, sorted by whether the sentence answers the question.
  labels:
    - name: entailment
      description: one that answers the question
      text: When was the bridge opened?
      text2: The bridge was opened in 1932.
    - name: not_entailment
      description: one on the same topic that does not answer the question
      text: When was the bridge opened?
      text2: The harbour is one of the deepest in the country.
  metric: accuracy
  eval: {dataset: glue/qnli, split: validation}
  train: {dataset: glue/qnli, split: train}
