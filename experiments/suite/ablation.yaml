# Takes each part away in turn from a run that has the unlabelled rows and the default judge.
name: suite/ablation
use: [suite/all]

sweep:
  cases:
    default: {judge: {plugin: likelihood}}
    no rows: {use.teacher: teachers/none}
    no judge: {judge: {plugin: none}}
    no self-training: {judge: {plugin: likelihood}, teacher.self_train: never}
    neither: {judge: {plugin: none}, teacher.self_train: never}
    no centring: {judge: {plugin: likelihood}, teacher.centre: never}
    one seed a label: {judge: {plugin: likelihood}, seeds.per_class: 1}
    judge by margin: {judge: {plugin: likelihood}, chain.pick: margin}
  baseline: {case: default}
