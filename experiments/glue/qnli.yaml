name: glue/qnli
use: [stacks/glue, tasks/qnli]

features:
  - {embedder: {plugin: local, precision: int8}, pair: cosine, standardize: coordinates, weight: 0.5}
  - {embedder: {plugin: overlap, measures: [reverse-coverage], shortest: 4, stem: 5}, standardize: coordinates}

seeds:
  first:
    prompts:
      - start: |-
          Questions about articles in an encyclopedia:
          Rivers: "In what year did the Danube flood the city of Passau?"
          Music: "Who taught the young Mozart to play the violin?"
          Medicine: "What kind of cell carries oxygen in the blood?"
          {topic}: "
        vars:
          topic: [History, Cities, Biology, War, Religion, Computers, Law, Sport, Kings, Languages, Universities, Films, Physics, Economics, Architecture, Animals]
  prompts:
    - labels: [entailment]
      start: |-
        "In what year did the Danube flood the city of Passau?" The article answers: "The worst flood in five centuries came in 2013, when the river covered much of old Passau."
        "Who taught the young Mozart to play the violin?" The article answers: "His father Leopold, a court musician, gave Mozart his first lessons on the keyboard and the violin."
        "{text}" The article answers: "
    - labels: [not_entailment]
      start: |-
        "In what year did the Danube flood the city of Passau?" Elsewhere in the article: "The city's cathedral, rebuilt after a fire, houses one of the largest organs in Europe."
        "Who taught the young Mozart to play the violin?" Elsewhere in the article: "The family then spent three years touring the courts of Europe, where Mozart met many composers."
        "{text}" Elsewhere in the article: "

kernel: {plugin: linear}
