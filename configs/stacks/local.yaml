# The default stack. It runs small open models on this machine's CPU, and needs no API key.
models:
  writer: {plugin: local, model: HuggingFaceTB/SmolLM2-360M-Instruct, precision: w8a8}

features:
  - embedder: {plugin: local, model: intfloat/e5-small-v2, precision: w8a8}
    pair: absolute

seeds:
  model: writer
  # These two are for two labels. With more, each label gets fewer seeds, and the anchors get more weight.
  per_class: 20
  anchors: 4
  anchor_text: "{label_description}. {description} Category: {label_description}"
  anchor_centre: 0.75
  screen_echoes: true
  format: single
  temperature: 1
  top_k: 40
  max_tokens: 56
  stop: ["\n", '"']
  prompts:
    # A small model follows the label best if it is asked for a single text, and is given the start of its reply.
    - user: "{description} Write one {style} sentence for the category: {label_description}."
      start: '"'
      vars:
        style: [short, typical, informal, specific, plain, vivid]
    # The first prompt keeps to a topic better, and this one to a style, such as that of spam.
    - user: '{description} I need test data. Write one {style} example whose correct label is "{label_description}". Do not mention the label.'
      start: 'Here is a typical example of {label_description}: "'
      vars:
        style: [realistic, short, typical, specific, plain, believable]
    # A prompt that contains {text} writes the second text of a pair.
    # The examples in it only show the format. A language model wrote them.
    - start: |-
        Pairs of texts, and how the second stands to the first.

        First: "The museum closes at five on weekdays."
        Second (a question that the first answers): "When does the museum close?"

        First: "Is there a way to get red wine out of a carpet?"
        Second (a text about something else): "The night train to Vienna leaves from platform two."

        First: "Heavy snow has closed the mountain road."
        Second (the same in other words): "The road over the mountain is shut because of deep snow."

        First: "{text}"
        Second ({label_description}): "
  first:
    prompts:
      - start: |-
          Collection: Pairs of messages to a hotel, sorted by whether one guest wrote both.
          Subject: times
          First text: "Could we keep the room until two tomorrow?"

          Collection: Pairs of posts on a gardening forum, sorted by whether the second is a reply.
          Subject: animals
          First text: "Something has eaten half of my lettuces overnight, and there are silver trails on the soil."

          Collection: {description}
          Subject: {topic}
          First text: "
        vars:
          topic: [work, travel, money, health, science, sport, history, politics, family life, technology, food, nature]

proposer: {plugin: fresh}
kernel: {plugin: rbf, gamma: scale}
solver: {plugin: svm, class_weight: balanced}

# Generated labels are noisy, and cross-validation on them says little about real text, so C is kept small.
search: {c0: [20], folds: 5}

chain:
  count: 5
  steps: 40
  refresh: 10
  accept: mh
  prior: true
  probability: false
  density: exact
  parent: last
  label: agreed
  reference: previous
  combine: pool
  max_support: 0
