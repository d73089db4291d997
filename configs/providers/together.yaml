# Uses Together AI as the writer. Set models.writer.model to the model's name. With api: completions it can also score
# texts, if the model supports echo.
models:
  writer:
    plugin: openai
    base_url: https://api.together.ai/v1
    api_key_env: TOGETHER_API_KEY
    send: [temperature, top_p, top_k, seed, stop]
