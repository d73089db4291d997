name: glue/cola
use: [stacks/glue, tasks/cola]

features:
  - embedder:
      plugin: surprisal
      precision: int8
      statistics: [mean, last]
      start: |
        Simple sentences in correct English:
        Mary gave the book to Tom.
        Who did you think that Bill had seen?
        The vase was broken by the children.
    standardize: coordinates

seeds:
  # A model finds its own likeliest sentences far less surprising than human ones, so sample more widely.
  temperature: 1.2
  top_k: 200
  max_tokens: 30
  prompts:
    - start: |-
        Example sentences from a book on English grammar:
        A question: "Which cake did the baker say that he had burnt?"
        A passive: "The gate was painted by two of the neighbours."
        A plain statement: "Helen sent her brother a parcel."
        {kind}: "
      vars:
        kind: [A question, A passive, A plain statement, A relative clause, A comparison, A negative, A reflexive, Reported speech, A short sentence, Two objects]
  # A small model cannot write bad grammar on request, so an edit adds the error.
  edit:
    unacceptable: {moves: [swap-words]}

kernel: {plugin: linear}
