"""Beam search, over any back end."""
