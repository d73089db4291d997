# Runs the writer with Hugging Face's transformers. It needs langkern-plugin-transformers on the PATH, which you
# install from plugins/python.
models:
  writer: {plugin: transformers, model: HuggingFaceTB/SmolLM2-360M-Instruct}
