use: [stacks/none]
name: quickstart-offline
seed: 1
repeats: 1
task:
  name: quickstart-offline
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
      dimensions: 64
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
      - A terrible film with a boring plot.
      - The acting is bad and the script is worse.
      - Dull, slow and far too long.
      - I hated every minute of this mess.
      - It is not funny, and nobody seems to care.
      - A cheap, lazy and disappointing sequel.
      - The characters are flat and the dialogue is awful.
      - Nothing in this pointless story makes sense.
    positive:
      - A wonderful film with a gripping plot.
      - The acting is great and the script is better.
      - Warm, funny and full of life.
      - I loved every minute of this gem.
      - One of the best films of the year.
      - A fresh, clever and moving story.
      - The cast is superb and the music is beautiful.
      - A remarkable portrait that I will see again.
  few_shot: 0
proposer:
  plugin: text-attack
  max_edits: 3
  moves: [swap-letters, swap-words, slip]
  side: second
kernel:
  plugin: rbf
  gamma: scale
solver:
  plugin: svm
  max_iterations: 0
  tolerance: 0.0001
  multiclass: ovr
  class_weight: balanced
search:
  c0: [20, 100]
  folds: 5
chain:
  count: 5
  steps: 4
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
