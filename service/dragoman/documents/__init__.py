"""Whole files: bytes in, units of text out, and back. `units.py` is what a format implements."""
