# The recipe was chosen on training rows.
name: glue/mrpc
use: [stacks/local, tasks/mrpc]

features:
  - {embedder: {plugin: local}, pair: absolute}

seeds:
  first:
    prompts:
      - user: Write one short sentence from a news report about {topic}.
        start: '"'
        vars:
          topic: [a company's earnings, the stock market, a court case, an election, a crime, a medical study, a war, a storm, a new product, a merger]
  prompts:
    - {labels: [equivalent], start: '"{text}" In other words: "'}
    - {labels: [not_equivalent], start: '"{text}" Furthermore: "'}
