# SST-2 with the default stack, and a prompt that was chosen on training rows.
name: glue/sst2-small
use: [stacks/local, tasks/sst2]

seeds:
  anchors: 0
  screen_echoes: false
  prompts:
    - user: Write one short sentence from a film critic's very {label} review, about {aspect}.
      start: '"'
      vars:
        aspect: [the film as a whole, the acting, the script, the pacing, the direction, the humour, the story, the characters]
