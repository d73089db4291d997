name: glue/mnli
use: [stacks/glue, tasks/mnli]

features:
  - {embedder: {plugin: local, precision: int8}, pair: difference, standardize: true}
  - {embedder: {plugin: local, precision: int8}, pair: absolute, standardize: true}
  - {embedder: {plugin: overlap, measures: [coverage, negation]}, standardize: coordinates}

seeds:
  first:
    prompts:
      - start: |-
          From a novel: "She left the letter on the kitchen table and went out into the rain without her coat."
          From a report: "Most of the new money went to small schools in the north, where classes had been growing for years."
          From a travel guide: "The old harbour, ten minutes from the station, is lined with cheap fish restaurants."
          From {source}: "
        vars:
          source: [a novel, a travel guide, a government report, a conversation, a magazine, a history book]
  prompts:
    - labels: [entailment]
      start: |-
        "The old man walked to the market every morning, even in winter." In other words: "The old man went to the market on foot each day."
        "Prices in the town rose sharply after the factory closed." In other words: "After the factory closed, prices went up."
        "We stayed with my sister in Leeds for a week last June." In other words: "We spent a week with my sister."
        "{text}" In other words: "
    - labels: [neutral]
      start: |-
        "The old man walked to the market every morning, even in winter." With a reason or a detail added: "The old man walked to the market to buy apples for his wife."
        "Prices in the town rose sharply after the factory closed." With a reason or a detail added: "Prices rose because the factory was the biggest employer."
        "We stayed with my sister in Leeds for a week last June." With a reason or a detail added: "We had a lovely week in my sister's large house."
        "{text}" With a reason or a detail added: "
    - labels: [contradiction]
      start: |-
        "The old man walked to the market every morning, even in winter." The opposite: "The old man never went to the market."
        "Prices in the town rose sharply after the factory closed." The opposite: "Prices did not change when the factory closed."
        "We stayed with my sister in Leeds for a week last June." The opposite: "We stayed in a hotel, as I have no sister."
        "{text}" The opposite: "
    - labels: [contradiction]
      start: |-
        "The old man walked to the market every morning, even in winter." That is false. In truth: "The old man stayed at home all the time."
        "Prices in the town rose sharply after the factory closed." That is false. In truth: "The town got much cheaper."
        "We stayed with my sister in Leeds for a week last June." That is false. In truth: "We have never been to Leeds."
        "{text}" That is false. In truth: "

kernel: {plugin: linear}
search: {c0: [40]}
