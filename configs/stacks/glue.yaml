# What the GLUE recipes share: the default stack with 8-bit weights, which are faster, more seeds and no anchors.
# The examples in their prompts were written by a language model for this project. Labelled training
# rows guided the choice of their prompts, features and settings.
use: [stacks/local]

models:
  writer: {precision: int8}

features:
  - embedder: {plugin: local, precision: int8}

seeds: {per_class: 40, anchors: 0}
chain: {label: inherited}
