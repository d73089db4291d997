# The rule against accepting everything, on all seven tasks. After glue/all it asks no model anything.
name: ablations/rule-glue
repeats: 3

sweep:
  grid:
    use: [glue/sst2, glue/cola, glue/qqp, glue/mrpc, glue/rte, glue/qnli, glue/mnli]
    chain.accept: [all, mh]
