name: glue/large/mnli
use: [glue/mnli]

task:
  eval: {sample: 500}

features:
  - {embedder: {plugin: local, precision: int8}, pair: difference, standardize: true}
  - {embedder: {plugin: local, precision: int8}, pair: absolute, standardize: true}
  - {embedder: {plugin: overlap, measures: [coverage, negation]}, standardize: coordinates}
  - embedder:
      plugin: hidden-state
      model: HuggingFaceTB/SmolLM2-1.7B-Instruct
      precision: int8
      depth: 0.6667
      user: |-
        {text}
        Question: {text2} True, False, or Neither?
    standardize: true

search: {c0: [20]}
