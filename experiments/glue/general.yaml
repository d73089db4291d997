# Scores one recipe on seven GLUE tasks, with and without their training texts. No run reads a label of those.
name: glue/general
use: [glue/general/all]

sweep:
  cases:
    no texts: {use.teacher: teachers/none}
    training texts: {use.teacher: teachers/reader}
