# glue/all with the 1.7B model's hidden states, and fewer steps. It is slow, so it runs once, and scores a
# fixed 500 rows of QQP, QNLI and MNLI. The two paraphrase tasks keep their small features.
name: glue/large

chain: {steps: 8}

sweep:
  grid:
    use: [glue/large/sst2, glue/large/cola, glue/large/qqp, glue/mrpc, glue/large/rte, glue/large/qnli, glue/large/mnli]
