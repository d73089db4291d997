task:
  name: wnli
  description: Pairs of sentences, sorted by whether the second, which spells out a pronoun, follows from the first.
  labels:
    - {name: not_entailment, description: one that does not follow from the first}
    - {name: entailment, description: one that must be true if the first is}
  metric: accuracy
  eval: {dataset: glue/wnli, split: validation}
  train: {dataset: glue/wnli, split: train}
