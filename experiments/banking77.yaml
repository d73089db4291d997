# Banking77, with 8 labelled rows of each class as its seeds.
name: banking77
use: [stacks/local, tasks/banking77]

seeds:
  few_shot: 8
  per_class: 0
  prompts:
    - user: 'Write one short message from a customer to their bank, about: {label_description}.'
      start: '"'

# Unlike generated labels, those of real rows are not noisy, so C can be large.
search: {c0: [500, 5000]}
