# Like glue/all, but with fewer steps and with the 1.7B model's hidden states as features. QQP and MRPC keep their
# small features. It is slow, so it runs once, and scores a fixed sample of 500 rows of QQP, QNLI and MNLI.
name: glue/large

chain: {steps: 8}

sweep:
  grid:
    use: [glue/large/sst2, glue/large/cola, glue/large/qqp, glue/mrpc, glue/large/rte, glue/large/qnli, glue/large/mnli]
