# For stacks/question. The reader judges some of the rows, by how likely it finds each label's name as its answer.
judge:
  plugin: likelihood
  model: reader
  budget: 100
  max_chars: 1200
  user: |-
    {description}

    Sentence 1: {text}
    Sentence 2: {text2}
