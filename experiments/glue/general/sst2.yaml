name: glue/general/sst2

task:
  name: sst2
  description: Is the sentiment of this sentence from a film review positive or negative?
  labels:
    - {name: Negative, value: negative, description: A very negative review of a film}
    - {name: Positive, value: positive, description: A very positive review of a film}
  metric: accuracy
  eval: {dataset: glue/sst2, split: validation}
  unlabelled: {dataset: glue/sst2, split: train}

judge: {plugin: answers, dataset: glue/sst2, split: train}
