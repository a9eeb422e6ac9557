"""HTML, XML and Markdown, which are all parsed into one tree."""
