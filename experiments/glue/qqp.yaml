name: glue/qqp
use: [stacks/glue, tasks/qqp]

features:
  - {embedder: {plugin: local, precision: int8}, pair: absolute, standardize: true}

seeds:
  first:
    prompts:
      - start: |-
          Questions that people have asked on the web:
          Cooking: "How long should I boil an egg?"
          Careers: "Is it too late to become a doctor at 35?"
          Physics: "What is the difference between mass and weight?"
          {topic}: "
        vars:
          topic: [Programming, Money, Health, Travel, Relationships, Politics, Films, Study, Phones, Sport, History, Religion, Business, Languages, Music, Science]
  prompts:
    - labels: [duplicate]
      start: |-
        "How long should I boil an egg?" The same question: "What is the right time for boiling eggs?"
        "Is it too late to become a doctor at 35?" The same question: "Can I still start a career in medicine at 35?"
        "What is the difference between mass and weight?" The same question: "How do weight and mass differ?"
        "{text}" The same question: "
    - labels: [duplicate]
      start: |-
        "How long should I boil an egg?" In other words: "For how long should eggs be boiled?"
        "Is it too late to become a doctor at 35?" In other words: "Is 35 too old to become a doctor?"
        "What is the difference between mass and weight?" In other words: "How do weight and mass differ?"
        "{text}" In other words: "
    - labels: [not_duplicate]
      start: |-
        "How long should I boil an egg?" A different question: "How long should I keep eggs in the fridge?"
        "Is it too late to become a doctor at 35?" A different question: "How much does a doctor earn in Canada?"
        "What is the difference between mass and weight?" A different question: "Why does a helium balloon seem to have no weight?"
        "{text}" A different question: "
    - labels: [not_duplicate]
      start: |-
        "How long should I boil an egg?" With one thing changed: "How long should I boil a potato?"
        "Is it too late to become a doctor at 35?" With one thing changed: "Is it too expensive to become a doctor in Canada?"
        "What is the difference between mass and weight?" With one thing changed: "What is the difference between mass and energy?"
        "{text}" With one thing changed: "

search: {c0: [10]}
