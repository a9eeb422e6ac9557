"""Measurements of speed and quality. Run each from the checkout with `python -m`."""
