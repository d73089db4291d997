use: [tasks/mnli]
task:
  name: mnli-mismatched
  eval: {split: validation_mismatched}
