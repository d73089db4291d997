# The eight tasks of the suite. Each has a description, label names and a language, and no other setting of its own.
# By itself, this part gives each task its unlabelled rows and 100 true answers.
name: suite/all
repeats: 3

sweep:
  grid:
    use.task:
      - suite/tasks/ag_news
      - suite/tasks/stackoverflow
      - suite/tasks/banking77
      - suite/tasks/goemotions
      - suite/tasks/financial_phrasebank
      - suite/tasks/youtube_spam
      - suite/tasks/clickbait
      - suite/tasks/sib200_spanish
