"""Turns a passage into sentences, and finds the spans in them that must be kept."""
