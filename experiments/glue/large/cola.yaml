name: glue/large/cola
use: [glue/cola]

features:
  - embedder:
      plugin: hidden-state
      model: HuggingFaceTB/SmolLM2-1.7B-Instruct
      precision: int8
      depth: 0.6667
      user: |-
        Is this sentence grammatically correct? Answer yes or no.
        {text}
    standardize: true

search: {c0: [3]}
