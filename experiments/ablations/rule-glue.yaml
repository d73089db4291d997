# Compares the acceptance rule with accepting every proposal, on all seven tasks. If glue/all has been run, every
# reply comes from the cache.
name: ablations/rule-glue
repeats: 3

sweep:
  grid:
    use: [glue/sst2, glue/cola, glue/qqp, glue/mrpc, glue/rte, glue/qnli, glue/mnli]
    chain.accept: [all, mh]
