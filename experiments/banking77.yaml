name: banking77
use: [stacks/local, tasks/banking77]

seeds:
  few_shot: 8
  per_class: 0
  prompts:
    - user: 'Write one short message from a customer to their bank, about: {label_description}.'
      start: '"'

# The labels of real rows are not noisy, so C can be large.
search: {c0: [500, 5000]}
