"""Word, PowerPoint, Excel and OpenDocument text files."""
