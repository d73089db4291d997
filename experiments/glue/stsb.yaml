# STS-B, a regression on pairs of sentences. The recipe was chosen on training rows. A language model wrote the
# examples in the prompts for this project.
name: glue/stsb
use: [stacks/local, tasks/stsb]

features:
  - {embedder: {plugin: local}, pair: cosine, standardize: coordinates}
  - {embedder: {plugin: local}, pair: absolute, standardize: coordinates}

solver: {plugin: svr}

seeds:
  first:
    prompts:
      - start: |-
          A photo caption: "Two boys are pushing a boat into a lake."
          A headline: "Rail workers vote to end their strike"
          From a news report: "The company said that it would close four shops."
          {kind}: "
        vars:
          kind: [A photo caption, A headline, From a news report]
  prompts:
    - labels: [equivalent]
      start: |-
        "Two boys are pushing a boat into a lake." In other words: "Two boys push a boat into the lake."
        "Rail workers vote to end their strike" In other words: "Railway staff vote to call off strike"
        "{text}" In other words: "
    - labels: [related]
      start: |-
        "Two boys are pushing a boat into a lake." Same topic, other event: "A woman is fishing from a boat."
        "Rail workers vote to end their strike" Same topic, other event: "Teachers threaten strike over pay"
        "{text}" Same topic, other event: "
    - labels: [unrelated]
      start: |-
        "Two boys are pushing a boat into a lake." Nothing to do with it: "A chef is slicing an onion."
        "Rail workers vote to end their strike" Nothing to do with it: "Comet to pass close to Mars"
        "{text}" Nothing to do with it: "
