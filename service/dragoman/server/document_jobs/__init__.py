"""Translates uploaded files in the background, from a queue in the database."""
