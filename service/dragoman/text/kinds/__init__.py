"""The kinds of text that are not prose. `table.py` lists them, and the rest applies its rows."""
