name: suite/goemotions

task:
  name: goemotions
  description: Classify each Reddit comment by the emotion it expresses.
  labels: [anger, disgust, fear, joy, sadness, surprise]
  metric: macro_f1
  eval: {dataset: suite/goemotions, split: test}
  unlabelled: {dataset: suite/goemotions, split: pool}

judge: {plugin: answers, dataset: suite/goemotions, split: pool, budget: 100}
