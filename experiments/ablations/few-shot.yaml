# The paper's Fig. 3. Labelled rows are the only seeds, and are used both with the chains and in a plain SVM.
name: ablations/few-shot
use: [ablations/sst2]

task:
  eval: {split: validation, sample: 0}

seeds: {per_class: 0}

sweep:
  grid:
    seeds.few_shot: [1, 2, 4, 8, 16, 32, 64]
    chain.accept: [none, mh]
  baseline: {chain.accept: none}
