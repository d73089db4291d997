# Its features stay those of glue/qqp.
name: glue/large/qqp
use: [glue/qqp]

task:
  eval: {sample: 500}
