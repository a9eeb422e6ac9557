"""Pairs the passages of a file with those of its translation. See `passages.py`."""
