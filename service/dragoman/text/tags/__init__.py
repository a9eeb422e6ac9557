"""Puts tags and line breaks back among the translated words."""
