"""From parallel text to batches: reading, vocabularies, encoded corpora and their order."""
