name: suite/youtube_spam

task:
  name: youtube_spam
  description: Decide whether each YouTube comment is spam.
  labels: [not spam, spam]
  metric: macro_f1
  eval: {dataset: suite/youtube_spam, split: test}
  unlabelled: {dataset: suite/youtube_spam, split: pool}

judge: {plugin: answers, dataset: suite/youtube_spam, split: pool, budget: 100}
