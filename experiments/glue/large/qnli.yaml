name: glue/large/qnli
use: [glue/qnli]

task:
  eval: {sample: 500}

features:
  - {embedder: {plugin: local, precision: int8}, pair: cosine, standardize: coordinates, weight: 0.5}
  - {embedder: {plugin: overlap, measures: [reverse-coverage], shortest: 4, stem: 5}, standardize: coordinates}
  - embedder:
      plugin: hidden-state
      model: HuggingFaceTB/SmolLM2-1.7B-Instruct
      precision: int8
      depth: 0.6667
      user: |-
        Question: {text}
        Sentence: {text2}
        Does the sentence answer the question? Yes or no?
    standardize: true
    weight: 2.5

search: {c0: [0.5]}
