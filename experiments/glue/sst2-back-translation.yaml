name: glue/sst2-back-translation
use: [glue/sst2]
repeats: 1

proposer: {plugin: back-translation, pivot: French}

# With the prior, each proposal and its parent would also be scored under every seed prompt.
chain: {steps: 20, prior: false, parent: alpha}
