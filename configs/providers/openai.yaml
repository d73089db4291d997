# Uses OpenAI as the writer, with the key in OPENAI_API_KEY. Set models.writer.model to the model's name.
models:
  writer:
    plugin: openai
