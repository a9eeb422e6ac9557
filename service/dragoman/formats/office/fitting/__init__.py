"""Keeps a slide's translated text within its boxes."""
