# A stack for a task whose description is a question, such as "Do these two sentences mean the same? Yes or no?".
# Each label's name is an answer to it, and each label's description is the cue that the writer gets. It serves single
# texts and pairs, downloads 4.3 GB, and reads about 220 tokens a second on two cores.
# A language model wrote the examples in its prompts for this project.
use: [stacks/local]

models:
  reader: {plugin: local, model: HuggingFaceTB/SmolLM2-1.7B-Instruct, precision: w8a8}

features:
  # The reader's state just before it would answer the question.
  - embedder:
      plugin: hidden-state
      model: HuggingFaceTB/SmolLM2-1.7B-Instruct
      precision: w8a8
      depth: 0.75
      user: |-
        {description}

        Sentence 1: {text}
        Sentence 2: {text2}
  - embedder: {plugin: local, model: intfloat/e5-small-v2, precision: w8a8}
    pair: cosine
    standardize: true
    weight: 0.3

seeds:
  per_class: 32
  anchors: 0
  screen_echoes: false
  temperature: 0.8
  prompts:
    - start: |-
        Texts, each written to order.

        An angry complaint to a hotel: "Our room was filthy, and nobody at the desk seemed to care."

        A jumble of words in the wrong order: "River the into slowly did of town flows."

        A plain question on gardening: "When should I cut back the roses?"

        A sentence with bad grammar: "She have went to market for buy two breads."

        {label_description}, about {topic}: "
      vars:
        topic: [people, a place, the beginning, the end, one detail, the whole, time, money]
    - start: |-
        "The shop opens at nine." The same again: "The shop opens at nine."

        "The river rose in the night." On another subject: "Cats sleep for most of the day."

        "{text}" {label_description}: "

kernel: {plugin: linear}
search: {c0: [0.5]}
chain: {steps: 0}
teacher: {centre: half, self_train: never}
