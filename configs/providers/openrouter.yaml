# Set models.writer.model.
models:
  writer:
    plugin: openai
    base_url: https://openrouter.ai/api/v1
    api_key_env: OPENROUTER_API_KEY
    send: [temperature, top_p, top_k, seed, stop]
