# Uses a llama.cpp server as the writer. The server has only one model, so the name below does not matter.
models:
  writer:
    plugin: openai
    base_url: http://localhost:8080
    api: llama.cpp
    model: default
