# Uses OpenRouter as the writer. Set models.writer.model to the model's name.
models:
  writer:
    plugin: openai
    base_url: https://openrouter.ai/api/v1
    api_key_env: OPENROUTER_API_KEY
    send: [temperature, top_p, top_k, seed, stop]
