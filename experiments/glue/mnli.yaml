# A small model follows examples better than instructions. Those here were written by a language
# model for this project, and the recipe was chosen on training rows.
name: glue/mnli
use: [stacks/local, tasks/mnli]

features:
  - {embedder: {plugin: local}, pair: difference, standardize: coordinates}
  - {embedder: {plugin: overlap, measures: [coverage, negation]}, standardize: coordinates}

seeds:
  first:
    prompts:
      - start: |-
          From a novel: "She left the letter on the table and went out into the rain."
          From a report: "Most of the money went to small schools in the north."
          From a travel guide: "The old harbour is lined with cheap fish restaurants."
          From {source}: "
        vars:
          source: [a novel, a travel guide, a government report, a conversation, a magazine, a history book]
  prompts:
    - labels: [entailment]
      start: |-
        "The old man walked to the market every morning." So it is true that: "The man often went to the market."
        "Prices rose sharply after the factory closed." So it is true that: "Prices went up."
        "We stayed with my sister in Leeds for a week." So it is true that: "I have a sister."
        "{text}" So it is true that: "
    - labels: [neutral]
      start: |-
        "The old man walked to the market every morning." A guess: "The man liked to buy apples for his wife."
        "Prices rose sharply after the factory closed." A guess: "The factory was the biggest employer in town."
        "We stayed with my sister in Leeds for a week." A guess: "My sister has a large house with a garden."
        "{text}" A guess: "
    - labels: [contradiction]
      start: |-
        "The old man walked to the market every morning." The opposite: "The man never went to the market."
        "Prices rose sharply after the factory closed." The opposite: "Prices fell, and the factory did not close."
        "We stayed with my sister in Leeds for a week." The opposite: "I have no sister."
        "{text}" The opposite: "
