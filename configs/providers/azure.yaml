# Uses Azure OpenAI as the writer. Set models.writer.model to the deployment's name, and models.writer.base_url to the
# resource's endpoint followed by /openai/v1.
models:
  writer:
    plugin: openai
    base_url: ENDPOINT/openai/v1
    api_key_env: AZURE_OPENAI_API_KEY
    key_header: api-key
    limit_field: max_completion_tokens
