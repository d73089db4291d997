# Text Embeddings Inference has one model, whatever its name here. Change the name when you change the model.
# The server cuts long texts without saying so.
features:
  - embedder: {plugin: openai, base_url: "http://localhost:8080/v1", model: default, batch: 32}
