name: glue/general/qqp

task:
  name: qqp
  description: Do these two questions ask the same thing? Yes or no?
  labels:
    - {name: "No", value: not_duplicate, description: A different question}
    - {name: "Yes", value: duplicate, description: The same question in other words}
  metric: f1
  eval: {dataset: glue/qqp, split: validation, sample: 2000}
  unlabelled: {dataset: glue/qqp, split: train}

judge: {plugin: answers, dataset: glue/qqp, split: train}
