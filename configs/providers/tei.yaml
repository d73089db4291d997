# Text Embeddings Inference has one model, whatever its name here. It cuts long texts without saying so.
# It takes the place of the first block's embedder, and that block's other keys stay.
features:
  "0":
    embedder: {plugin: openai, base_url: "http://localhost:8080/v1", model: default, batch: 32}
