"""A person's review of a translated file: its sentences, their corrections, and the file again."""
