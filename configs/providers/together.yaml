# Set models.writer.model. With api: completions it also scores, on the models that honour echo.
models:
  writer:
    plugin: openai
    base_url: https://api.together.xyz/v1
    api_key_env: TOGETHER_API_KEY
    send: [temperature, top_p, top_k, seed, stop]
