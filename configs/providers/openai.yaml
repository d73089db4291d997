# Uses OpenAI as the writer, with the key in OPENAI_API_KEY. Set models.writer.model to the model's name. For a
# reasoning model, also set send: [] and extra_tokens.
models:
  writer:
    plugin: openai
