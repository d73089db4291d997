# The server has one model, whatever its name here. Change the name when you change the model, since cached replies go by it.
models:
  writer:
    plugin: openai
    base_url: http://localhost:8080
    api: llama.cpp
    model: default
