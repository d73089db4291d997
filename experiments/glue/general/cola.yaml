name: glue/general/cola

task:
  name: cola
  description: Is this sentence grammatically correct? Yes or no?
  labels:
    - {name: "No", value: unacceptable, description: A jumble of words in the wrong order}
    - {name: "Yes", value: acceptable, description: A correct sentence}
  metric: mcc
  eval: {dataset: glue/cola, split: validation}
  unlabelled: {dataset: glue/cola, split: train}

judge: {plugin: answers, dataset: glue/cola, split: train}
