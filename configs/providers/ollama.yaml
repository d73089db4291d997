# Uses an Ollama server as the writer. Set models.writer.model to the model's name.
models:
  writer:
    plugin: openai
    base_url: http://localhost:11434/v1
    # Ollama lets a model think unless it is told not to, and that takes far longer than the reply.
    extra: {reasoning_effort: none}
