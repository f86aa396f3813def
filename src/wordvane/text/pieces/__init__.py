"""The tokenizers of static models, which cut words into pieces. Hugging Face's `tokenizers` defines what they do."""
