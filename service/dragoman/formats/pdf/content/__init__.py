"""Reads what a page draws: its glyphs, shapes and pictures, and the operators that draw them."""
