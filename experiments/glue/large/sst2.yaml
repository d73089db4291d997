name: glue/large/sst2
use: [glue/sst2]

features:
  - embedder: {plugin: local, precision: int8}
    standardize: true
  - embedder:
      plugin: hidden-state
      model: HuggingFaceTB/SmolLM2-1.7B-Instruct
      precision: int8
      depth: 0.6667
      start: |-
        Review: "a dull , lifeless mess ." Overall, the critic thought the film was bad.
        Review: "warm and often very funny ." Overall, the critic thought the film was good.
        Review: "{text}" Overall, the critic thought the film was
    standardize: true
