name: glue/general/mnli

task:
  name: mnli
  description: Does sentence 1 imply that sentence 2 is true? Yes, no or maybe?
  labels:
    - {name: "Yes", value: entailment, description: In other words}
    - {name: Maybe, value: neutral, description: The next sentence}
    - {name: "No", value: contradiction, description: That is false. The opposite is true}
  metric: accuracy
  eval: {dataset: glue/mnli, split: validation_matched, sample: 2000}
  unlabelled: {dataset: glue/mnli, split: train}

judge: {plugin: answers, dataset: glue/mnli, split: train}
