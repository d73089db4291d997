name: suite/sib200_spanish

task:
  name: sib200_spanish
  description: Classify each Spanish sentence by its topic.
  labels: [entertainment, geography, health, politics, science and technology, sports, travel]
  language: Spanish
  metric: macro_f1
  eval: {dataset: suite/sib200_spanish, split: test}
  unlabelled: {dataset: suite/sib200_spanish, split: pool}

judge: {plugin: answers, dataset: suite/sib200_spanish, split: pool, budget: 100}
