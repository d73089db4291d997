name: glue/mrpc
use: [stacks/glue, tasks/mrpc]

features:
  - {embedder: {plugin: local, precision: int8}, pair: absolute}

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
    - labels: [equivalent]
      start: |-
        "At least nine people died when a storm struck northern Luzon, rescue workers said." In other words: "Rescuers said that a storm in the north of Luzon had killed nine or more people."
        "{text}" In other words: "
    - labels: [not_equivalent]
      start: |-
        "At least nine people died when a storm struck northern Luzon, rescue workers said." Furthermore: "The storm cut roads and power lines across Luzon, and rescuers could not reach two villages."
        "{text}" Furthermore: "
