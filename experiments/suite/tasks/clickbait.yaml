name: suite/clickbait

task:
  name: clickbait
  description: Decide whether each headline is clickbait.
  labels: [not clickbait, clickbait]
  metric: macro_f1
  eval: {dataset: suite/clickbait, split: test}
  unlabelled: {dataset: suite/clickbait, split: pool}

judge: {plugin: answers, dataset: suite/clickbait, split: pool, budget: 100}
