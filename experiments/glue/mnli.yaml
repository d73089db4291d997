name: glue/mnli
use: [stacks/local, tasks/mnli]

seeds:
  first:
    prompts:
      - user: Write one short sentence from {source}.
        start: '"'
        vars:
          source: [a novel, a travel guide, a government report, a telephone conversation, a magazine article, a letter, a history book]
  prompts:
    - {labels: [entailment], start: '"{text}" In other words: "'}
    - {labels: [neutral], start: '"{text}" Furthermore: "'}
    - {labels: [contradiction], start: 'There is a rumor that "{text}" However, the truth is: "'}
