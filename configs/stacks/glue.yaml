# The settings that the GLUE recipes share: the default stack with the precision int8, more seeds and no anchors.
# Labelled training rows guided the choice of each recipe's prompts, features and settings. A language model wrote the
# examples in those prompts for this project.
use: [stacks/local]

models:
  writer: {precision: int8}

features:
  - embedder: {plugin: local, precision: int8}

seeds: {per_class: 40, anchors: 0, screen_echoes: false}
chain: {label: inherited}
