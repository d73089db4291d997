# Scores the default stack on what a newcomer would type: a description and labels, with no prompts or settings for
# the task. The defaults were chosen on the first 1,600 rows of AG News, on training rows of SST-2, Banking77, QQP,
# RTE, QNLI and MNLI, and on model-written tickets, posts and text messages.
name: untuned

sweep:
  cases:
    ag_news:
      use: tasks/ag_news
      task.labels: [{name: world, value: 1}, {name: sports, value: 2}, {name: business, value: 3}, {name: science and technology, value: 4}]
    sst2: {use: tasks/sst2, task.labels: [negative, positive]}
    mrpc: {use: tasks/mrpc}
    banking77: {use: tasks/banking77}
  grid:
    # These weights are the default, no anchors, and almost only anchors.
    seeds.anchors: [4, 0, 1000]
  exclude:
    - {case: mrpc, seeds.anchors: 0}
    - {case: mrpc, seeds.anchors: 1000}
