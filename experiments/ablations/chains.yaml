# Tests the paper's ways of reducing variance. Most of them act through the reference classifier, so label: agreed
# lets that classifier reject proposals.
name: ablations/chains
use: [ablations/sst2]

chain: {label: agreed}

sweep:
  cases:
    five chains: {}
    one chain: {chain.count: 1, chain.steps: 200}
    own reference: {chain.reference: own}
    refresh 1: {chain.refresh: 1}
    refresh 40: {chain.refresh: 40}
    probability: {chain.probability: true}
    inherited labels: {chain.label: inherited}
    predicted labels: {chain.label: predicted}
    averaged: {chain.combine: average}
  baseline: {case: five chains}
