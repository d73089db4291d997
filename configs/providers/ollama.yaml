# Set models.writer.model.
models:
  writer:
    plugin: openai
    base_url: http://localhost:11434/v1
