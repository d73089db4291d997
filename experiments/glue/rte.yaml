name: glue/rte
use: [stacks/glue, tasks/rte]

features:
  - {embedder: {plugin: local, precision: int8}, pair: cosine, standardize: coordinates, weight: 0.5}
  - {embedder: {plugin: overlap, measures: [coverage], shortest: 4, stem: 5}, standardize: coordinates}

seeds:
  first:
    prompts:
      - start: |-
          Sentences from news reports:
          Business: "Norvik, the Oslo shipping firm founded by Anna Berg, said on Monday that it would buy two ports in Chile."
          Disasters: "At least nine people died when a storm struck the northern coast of Luzon, rescue workers said."
          {topic}: "
        vars:
          topic: [Politics, Crime, Science, Sport, War, Health, Business, Courts, Culture, Elections, Energy, Diplomacy]
  prompts:
    - labels: [entailment]
      start: |-
        "Norvik, the Oslo shipping firm founded by Anna Berg, said on Monday that it would buy two ports in Chile." In short: "Norvik is based in Oslo."
        "At least nine people died when a storm struck the northern coast of Luzon, rescue workers said." In short: "A storm killed people in Luzon."
        "{text}" In short: "
    - labels: [not_entailment]
      start: |-
        "Norvik, the Oslo shipping firm founded by Anna Berg, said on Monday that it would buy two ports in Chile." It does not say: "Anna Berg was born in Chile."
        "At least nine people died when a storm struck the northern coast of Luzon, rescue workers said." It does not say: "Luzon is the largest island in the country."
        "{text}" It does not say: "

kernel: {plugin: linear}
