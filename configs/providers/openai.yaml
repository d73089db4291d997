# Set models.writer.model. The key comes from OPENAI_API_KEY.
# For a model that reasons, also set send: [] and extra_tokens.
models:
  writer:
    plugin: openai
