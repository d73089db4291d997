# What sweep-1 was run from. It uses no part that may change.
use: [stacks/none]
name: stored
task:
  description: Sentences from film reviews, sorted by sentiment.
  labels: [negative, positive]
  eval: {file: "builtin:quickstart.csv", text: [sentence], label: sentiment}
features: [{embedder: {plugin: lexical, dimensions: 16}}]
seeds:
  texts:
    negative: [a dull and tired film, the worst acting in years, nothing here works]
    positive: [a warm and clever film, the best acting in years, every scene delights]
proposer: {plugin: text-attack, moves: [swap-letters], synonyms: []}
kernel: {plugin: rbf}
solver: {plugin: svm}
search: {c: 1}
chain: {count: 2, steps: 8, refresh: 4, parent: alpha, label: inherited}
sweep:
  grid: {chain.accept: [all, mh]}
thresholds: [accuracy > 0]
