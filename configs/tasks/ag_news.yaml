# The first 1,600 rows of the test split are not scored. They are reserved for choosing prompts and settings.
task:
  name: ag_news
  description: News articles, sorted by topic.
  labels:
    - {name: world, description: world news}
    - {name: sports, description: sports}
    - {name: business, description: business}
    - {name: science, description: science and technology}
  metric: accuracy
  eval: {dataset: ag_news, split: test, skip: 1600}
  train: {dataset: ag_news, split: train}
