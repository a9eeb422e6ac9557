"""PDF: `content` reads glyphs, `layout` finds paragraphs, `setting` sets them, `writing` saves."""
