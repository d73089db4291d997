# Leaves out the user's rows and the judge, as an ablation may want to.
task: {unlabelled: null}
judge: {plugin: none}
