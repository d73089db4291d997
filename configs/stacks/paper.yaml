# The method as published in "Language as Kernels". Open models replace the paper's, which have been retired.
models:
  writer: {plugin: local, model: HuggingFaceTB/SmolLM2-360M-Instruct}

features:
  - embedder: {plugin: local, model: intfloat/e5-small-v2}

seeds:
  model: writer
  per_class: 100
  format: list
  temperature: 1
  top_k: 40
  max_tokens: 32
  stop: ["\n", '"']
  prompts:
    - user: "{description}\n{numbered_labels}\nList ten examples of the label \"{label_description}\"."
      start: '1. "'
    # A prompt that contains {text} writes the second text of a pair.
    - user: "{description}\nFirst text: {text}\nWrite the second text, in one sentence: {label_description}."
      start: '"'
  first:
    prompts:
      - user: Write one short sentence about {topic}.
        start: '"'
        vars:
          topic: [work, travel, money, health, science, sport, history, politics, family life, technology, food, nature]

proposer:
  plugin: completion
  start: '"{text}" as "'
  temperature: 0.5

kernel: {plugin: rbf, gamma: auto}
solver: {plugin: svm, class_weight: none}

search:
  c0: [0.01, 0.1, 1, 10, 100, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10]
  folds: 5

# Five chains of 400 steps make the paper's 1,000 proposals for each of two classes.
chain:
  count: 5
  steps: 400
  refresh: 10
  accept: mh
  prior: false
  probability: true
  density: exact
  parent: last
  label: predicted
  reference: previous
  combine: pool
  max_support: 0
