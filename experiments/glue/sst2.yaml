name: glue/sst2
use: [stacks/glue, tasks/sst2]

features:
  - embedder: {plugin: local, precision: int8}
    standardize: true
  # The writer's hidden state just before it would say whether the film was good or bad.
  - embedder:
      plugin: hidden-state
      precision: int8
      depth: 0.6875
      start: |-
        Review: "a dull , lifeless mess ." Overall, the critic thought the film was bad.
        Review: "warm and often very funny ." Overall, the critic thought the film was good.
        Review: "{text}" Overall, the critic thought the film was
    standardize: true

seeds:
  prompts:
    - user: Write one short sentence from a film critic's very {label} review, about {aspect}.
      start: '"'
      vars:
        aspect: [the film as a whole, the acting, the script, the pacing, the direction, the humour, the story, the characters]

kernel: {plugin: linear}
search: {c0: [2]}
