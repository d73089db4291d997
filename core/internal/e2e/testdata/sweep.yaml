# Twelve runs that use a writer and an embedder, both with random weights.
use: [tiny]
name: sweep
repeats: 2
sweep:
  grid:
    chain.accept: [all, mh]
  cases:
    fresh: {}
    edits: {proposer.plugin: text-attack, chain.prior: false, chain.steps: 30}
    completion: {proposer: {plugin: completion, max_tokens: 12, stop: [a, o], temperature: 1}, chain.prior: false}
thresholds: [accuracy >= 0.1]
