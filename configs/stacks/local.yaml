# The default: small open models on this machine's CPU, with no key.
models:
  writer: {plugin: local, model: HuggingFaceTB/SmolLM2-360M-Instruct}

features:
  - embedder: {plugin: local, model: intfloat/e5-small-v2}

seeds:
  model: writer
  per_class: 20
  format: single
  temperature: 1
  top_k: 40
  max_tokens: 56
  stop: ["\n", '"']
  prompts:
    # A small model follows the label best when it is asked for one text, and its reply is begun for it.
    - user: "{description} Write one {style} sentence for the category: {label_description}."
      start: '"'
      vars:
        style: [short, typical, informal, specific, plain, vivid]
    # A prompt that holds {text} writes the second text of a pair.
    - user: "{description}\nFirst text: {text}\nWrite the second text, in one sentence: {label_description}."
      start: '"'
  first:
    prompts:
      - user: Write one short sentence about {topic}.
        start: '"'
        vars:
          topic: [work, travel, money, health, science, sport, history, politics, family life, technology, food, nature]

proposer: {plugin: fresh}
kernel: {plugin: rbf, gamma: scale}
solver: {plugin: svm, class_weight: balanced}

# Generated labels are noisy, and cross-validation on them is a weak guide, so C stays small.
search: {c0: [20], folds: 5}

chain:
  count: 5
  steps: 40
  refresh: 10
  accept: mh
  prior: true
  probability: false
  density: exact
  parent: last
  label: agreed
  reference: previous
  combine: pool
  max_support: 0
