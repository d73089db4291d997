name: glue/general/mrpc

task:
  name: mrpc
  description: Do these two sentences mean the same thing? Yes or no?
  labels:
    - {name: "No", value: not_equivalent, description: The next sentence of the report}
    - {name: "Yes", value: equivalent, description: In other words}
  metric: f1
  eval: {dataset: glue/mrpc, split: validation}
  unlabelled: {dataset: glue/mrpc, split: train}

judge: {plugin: answers, dataset: glue/mrpc, split: train}
