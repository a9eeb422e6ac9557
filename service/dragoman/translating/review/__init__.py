"""Scores finished translations, and asks a second model about the doubtful ones."""
