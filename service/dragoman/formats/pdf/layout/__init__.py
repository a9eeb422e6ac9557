"""Finds the lines and paragraphs of a page, and the room that their translations may take."""
