# One embedder for about 50 languages. It replaces the features of stacks/local when task.language is not English.
features:
  - embedder: {plugin: local, model: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2, precision: w8a8}
    pair: absolute

# This model is drawn to the task's description, which then hides the label.
seeds: {anchor_text: "{label_description}"}
