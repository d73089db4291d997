# Uses a Text Embeddings Inference server as the embedder of the first block of features. That block keeps its other
# keys. The server has only one model, so the name below does not matter. It cuts long texts without reporting that.
features:
  "0":
    embedder: {plugin: openai, base_url: "http://localhost:8080/v1", model: default, batch: 32}
