# Builds a sentiment classifier from a description alone. The sentences in quickstart.csv are used only to score it. A
# language model wrote and labelled them for this project.
name: quickstart

task:
  description: Sentences from film reviews, sorted by sentiment.
  labels: [negative, positive]
  eval: {file: quickstart.csv, text: [sentence], label: sentiment}

chain: {steps: 20}
