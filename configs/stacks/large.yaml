# The default stack with larger models. It downloads 3.9 GB, and takes several times as long.
use: [stacks/local]

models:
  writer: {model: HuggingFaceTB/SmolLM2-1.7B-Instruct}

features:
  "0":
    embedder: {model: intfloat/e5-base-v2}
