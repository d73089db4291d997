name: glue/sst2-text-attack
use: [glue/sst2]
repeats: 1

proposer: {plugin: text-attack, moves: [swap-letters, swap-words, slip, synonym]}
chain: {prior: false, parent: alpha, label: inherited}
