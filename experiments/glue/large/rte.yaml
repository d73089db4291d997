name: glue/large/rte
use: [glue/rte]

features:
  - embedder:
      plugin: hidden-state
      model: HuggingFaceTB/SmolLM2-1.7B-Instruct
      precision: int8
      depth: 0.6667
      user: |-
        {text}
        Does this mean that "{text2}" is true? Yes or no?
    standardize: true

search: {c0: [0.5]}
