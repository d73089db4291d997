# The default stack on models with random weights: the texts are noise, but every part runs.
name: tiny
task:
  description: Messages to a shop.
  labels: [billing, delivery]
  eval: {file: messages.csv}
models:
  writer: {model: ../../../../plugins/local/testdata/tiny-smol}
features:
  - embedder: {plugin: local, model: ../../../../plugins/local/testdata/tiny-bert}
seeds:
  per_class: 6
  max_tokens: 12
  top_k: 0
  stop: [a, o]
  prompts: [{user: "{how} {label}", vars: {how: [Write, Say]}}]
search: {c0: [20, 200]}
chain: {count: 2, steps: 10, refresh: 4}
