# Changes one part at a time in a run that has the unlabelled rows and the default judge.
name: suite/ablation
use: [suite/all]
repeats: 1

sweep:
  cases:
    default: {judge: {plugin: likelihood}}
    no rows: {use.teacher: teachers/none}
    no judge: {judge: {plugin: none}}
    no self-training: {judge: {plugin: likelihood}, teacher.self_train: never}
    neither: {judge: {plugin: none}, teacher.self_train: never}
    no centring: {judge: {plugin: likelihood}, teacher.centre: never}
    one seed a label: {judge: {plugin: likelihood}, seeds.per_class: 1}
    with chains: {judge: {plugin: likelihood}, chain.steps: 40}
    rows in the prompt:
      judge: {plugin: likelihood}
      seeds.prompts:
        - user: '{description} Here is one: "{row}". Write another in the same style, for the category: {label_description}.'
          start: '"'
    judge by margin: {judge: {plugin: likelihood}, chain.pick: margin}
    200 answers: {judge.budget: 200}
  baseline: {case: default}
