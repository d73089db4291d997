# Uses Anthropic as the writer, with the key in ANTHROPIC_API_KEY. Set models.writer.model to the model's name.
models:
  writer:
    plugin: anthropic
