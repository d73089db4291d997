# Downloads nothing and uses no language model. Seeds come from seeds.texts or seeds.few_shot.
# It matches spelling, not meaning: use it to try the machinery, or where the words give the class away.
features:
  - embedder: {plugin: lexical}

seeds: {per_class: 0}

proposer: {plugin: text-attack, max_edits: 3}
kernel: {plugin: rbf, gamma: scale}
solver: {plugin: svm, class_weight: balanced}
search: {c0: [20, 100], folds: 5}

chain:
  count: 5
  steps: 40
  refresh: 10
  accept: mh
  prior: false
  probability: false
  density: exact
  parent: alpha
  label: inherited
  reference: previous
  combine: pool
  max_support: 0
