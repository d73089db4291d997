# Three classes of pairs, on models with random weights.
name: pairs
use: [tiny]
task:
  labels: [same, opposite, other]
  eval: {file: pairs.csv, text: [first, second], label: relation}
seeds:
  first: {prompts: [{user: Begin}]}
  prompts: [{user: "{text} {label}"}]
chain: {label: inherited}
