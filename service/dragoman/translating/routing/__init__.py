"""Decides which models translate a text: its language, its route, and where they come from."""
