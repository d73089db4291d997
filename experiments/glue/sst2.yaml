name: glue/sst2
use: [stacks/local, tasks/sst2]
repeats: 3

seeds:
  prompts:
    - user: Write one {style} sentence from a film critic's {label} review, about {aspect}.
      start: '"'
      vars:
        style: [short, blunt, witty, understated]
        aspect: [the film as a whole, the acting, the script, the pacing, the direction, the humour, the story, the characters]
