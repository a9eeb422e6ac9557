"""Sets translated paragraphs: fonts, shaping, line breaks, and a size at which they fit."""
