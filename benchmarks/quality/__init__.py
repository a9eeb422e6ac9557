"""What the text layer keeps, and how often language detection is right."""
