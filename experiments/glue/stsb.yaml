name: glue/stsb
use: [stacks/local, tasks/stsb]

solver: {plugin: svr}

seeds:
  first:
    prompts:
      - user: Write one short {kind}.
        start: '"'
        vars:
          kind: &kinds [caption for a photo of a person, caption for a photo of an animal, news headline, sentence from a news report, piece of advice]
  prompts:
    - {labels: [equivalent], start: '"{text}" In other words: "'}
    - {labels: [related], start: '"{text}" Furthermore: "'}
    - labels: [unrelated]
      user: 'Forget this: "{text}" Now write one short {kind}, on a new topic.'
      start: '"'
      vars: {kind: *kinds}
