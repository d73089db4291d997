# Compares the proposers. It uses the rule alpha, which works with all of them.
name: ablations/proposers
use: [ablations/sst2]
repeats: 1

chain: {accept: alpha, parent: alpha}

sweep:
  cases:
    fresh: {}
    harder: {proposer.plugin: harder}
    completion: {proposer.plugin: completion}
    back-translation: {proposer.plugin: back-translation}
    text-attack: {proposer.plugin: text-attack}
  baseline: {case: fresh}
