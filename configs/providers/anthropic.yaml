# Set models.writer.model. The key comes from ANTHROPIC_API_KEY.
models:
  writer:
    plugin: anthropic
