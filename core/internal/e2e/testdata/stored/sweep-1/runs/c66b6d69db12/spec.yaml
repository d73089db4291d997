use: [stacks/none]
name: stored
seed: 1
repeats: 1
task:
  name: stored
  description: Sentences from film reviews, sorted by sentiment.
  type: classification
  labels:
    - name: negative
    - name: positive
  metric: accuracy
  eval:
    file: builtin:quickstart.csv
    text: [sentence]
    label: sentiment
features:
  - embedder:
      plugin: lexical
      dimensions: 16
      letters: [3, 4, 5]
      words: [1]
seeds:
  model: ""
  per_class: 0
  format: single
  temperature: 1
  top_k: 0
  top_p: 0
  max_tokens: 48
  stop: ["\n"]
  texts:
    negative:
      - a dull and tired film
      - the worst acting in years
      - nothing here works
    positive: [a warm and clever film, the best acting in years, every scene delights]
  few_shot: 0
proposer:
  plugin: text-attack
  fillers: [just, really, quite, actually, still]
  max_edits: 3
  moves: [swap-letters]
  side: second
  synonyms: []
kernel:
  plugin: rbf
  gamma: scale
solver:
  plugin: svm
  max_iterations: 0
  tolerance: 0.0001
  multiclass: ovr
  class_weight: none
search:
  c: 1
  folds: 5
chain:
  count: 2
  steps: 8
  refresh: 4
  accept: mh
  prior: false
  probability: true
  density: exact
  parent: alpha
  label: inherited
  reference: previous
  combine: pool
  max_support: 0
