# The server has one model, whatever its name here.
models:
  writer:
    plugin: openai
    base_url: http://localhost:8080
    api: llama.cpp
    model: default
