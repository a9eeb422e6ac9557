"""Sends the text of a file through the service, and writes the result."""
