"""Reads each format into a `Document` (`document.py`), and writes it back. See `table.py`."""
