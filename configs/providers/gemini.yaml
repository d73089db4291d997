# Set models.writer.model. The key comes from GEMINI_API_KEY.
# For a model that thinks, also set extra_tokens.
models:
  writer:
    plugin: gemini
