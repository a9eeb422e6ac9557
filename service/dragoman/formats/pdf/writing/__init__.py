"""Removes the old text, draws the new, and saves the file."""
