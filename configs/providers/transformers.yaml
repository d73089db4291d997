# Needs langkern-plugin-transformers, from plugins/python.
models:
  writer: {plugin: transformers, model: HuggingFaceTB/SmolLM2-360M-Instruct}
