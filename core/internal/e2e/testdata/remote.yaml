# The default stack, for a test to give a service as its writer.
name: remote
task:
  description: Messages to a shop.
  labels: [billing, delivery]
  eval: {file: messages.csv}
features: [{embedder: {plugin: lexical, dimensions: 256}}]
seeds:
  per_class: 6
  anchors: 0
  top_k: 0
  prompts: [{user: "Write about {label}.", start: '"'}]
chain: {count: 2, steps: 8, refresh: 4}
