task:
  name: stsb
  type: regression
  description: Pairs of sentences, scored from 0 to 5 by how alike their meanings are.
  labels:
    - {name: unrelated, description: one about something else entirely, value: 0}
    - {name: related, description: one on the same topic that says something else, value: 2}
    - {name: equivalent, description: one that says the same in other words, value: 5}
  metric: spearman
  eval: {dataset: glue/stsb, split: validation}
  train: {dataset: glue/stsb, split: train}
