# QQP does not use the larger model. This is glue/qqp, scored on a sample of the rows.
name: glue/large/qqp
use: [glue/qqp]

task:
  eval: {sample: 500}
