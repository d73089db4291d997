# Set models.writer.model. For an instruction-tuned model, set template to its chat layout.
models:
  writer:
    plugin: openai
    base_url: http://localhost:8000/v1
    api: completions
    send: [temperature, top_p, top_k, seed, stop]
    limits: {concurrency: 32}
