name: glue/general/rte

task:
  name: rte
  description: Does sentence 1 imply that sentence 2 is true? Yes or no?
  labels:
    - {name: "Yes", value: entailment, description: In short}
    - {name: "No", value: not_entailment, description: The next sentence of the report}
  metric: accuracy
  eval: {dataset: glue/rte, split: validation}
  unlabelled: {dataset: glue/rte, split: train}

judge: {plugin: answers, dataset: glue/rte, split: train}
