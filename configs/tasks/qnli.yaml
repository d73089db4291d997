task:
  name: qnli
  description: A question and a sentence, sorted by whether the sentence answers the question.
  labels:
    - {name: entailment, description: one that answers the question}
    - {name: not_entailment, description: one on the same topic that does not answer the question}
  metric: accuracy
  eval: {dataset: glue/qnli, split: validation}
  train: {dataset: glue/qnli, split: train}
