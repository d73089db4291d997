# Uses a llama.cpp server as the writer. If the server is a router for several models, set models.writer.model to the
# model's name. Otherwise the name below does not matter.
models:
  writer:
    plugin: openai
    base_url: http://localhost:8080
    api: llama.cpp
    model: default
