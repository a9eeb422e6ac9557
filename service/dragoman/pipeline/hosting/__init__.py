"""Keeps our own models loaded and running, in this process or in several."""
