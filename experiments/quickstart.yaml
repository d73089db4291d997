# A sentiment classifier from a description alone. The sentences in quickstart.csv only score it;
# they were written and labelled by a language model, for this project.
name: quickstart

task:
  description: Sentences from film reviews, sorted by sentiment.
  labels: [negative, positive]
  eval: {file: quickstart.csv, text: [sentence], label: sentiment}

chain: {steps: 20}
