"""Subtitle files. Only the text of cues is rewritten; everything else is kept as it was read."""
