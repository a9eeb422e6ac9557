"""Takes a request's texts through routing, the text layer and a sentence translator."""
