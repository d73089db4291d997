name: glue/general/qnli

task:
  name: qnli
  description: Does sentence 2 answer the question in sentence 1? Yes or no?
  labels:
    - {name: "Yes", value: entailment, description: "The answer, as a full sentence"}
    - {name: "No", value: not_entailment, description: An unrelated fact}
  metric: accuracy
  eval: {dataset: glue/qnli, split: validation, sample: 2000}
  unlabelled: {dataset: glue/qnli, split: train}

judge: {plugin: answers, dataset: glue/qnli, split: train}
