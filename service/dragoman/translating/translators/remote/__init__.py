"""A large model that another server runs, reached through OpenAI's protocol."""
