"""Sentences for a large language model, which follows tags but may not do as it is told."""
