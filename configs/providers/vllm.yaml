# Uses a vLLM server as the writer. Set models.writer.model to the model's name. For an instruction-tuned model, also
# set models.writer.template to its chat layout.
models:
  writer:
    plugin: openai
    base_url: http://localhost:8000/v1
    api: completions
    send: [temperature, top_p, top_k, seed, stop]
    exact_sampling: true
    limits: {concurrency: 32}
