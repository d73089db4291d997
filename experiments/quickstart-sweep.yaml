# A small ablation: what do the chains add to their seeds, and how many seeds are enough?
name: quickstart-sweep
use: [quickstart]
repeats: 2

sweep:
  grid:
    chain.accept: [none, all, mh]
    seeds.per_class: [2, 6, 20]
  baseline: {chain.accept: none}

thresholds:
  - {check: accuracy >= constant + 0.1, where: {seeds.per_class: 20}}
