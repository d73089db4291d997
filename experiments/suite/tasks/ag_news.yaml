name: suite/ag_news

task:
  name: ag_news
  description: Classify each news article by its topic.
  labels: [world news, sports, business, science and technology]
  metric: macro_f1
  eval: {dataset: suite/ag_news, split: test}
  unlabelled: {dataset: suite/ag_news, split: pool}

judge: {plugin: answers, dataset: suite/ag_news, split: pool, budget: 100}
