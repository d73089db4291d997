# Uses Gemini as the writer, with the key in GEMINI_API_KEY. Set models.writer.model to the model's name.
models:
  writer:
    plugin: gemini
