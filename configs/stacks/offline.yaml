# A stack that downloads nothing and uses no language model. Its seeds come from seeds.texts or seeds.few_shot. It
# compares spelling and not meaning, so use it to try langkern out, or where the words alone reveal the class.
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
