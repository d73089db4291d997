# The prompt was chosen on sentences of the training split.
name: glue/sst2
use: [stacks/local, tasks/sst2]
repeats: 3

seeds:
  prompts:
    - user: Write one short sentence from a film critic's very {label} review, about {aspect}.
      start: '"'
      vars:
        aspect: [the film as a whole, the acting, the script, the pacing, the direction, the humour, the story, the characters]
