name: glue/sst2-paper
use: [stacks/paper, tasks/sst2]
