"""Localisation catalogues. Each is translated by editing its text, so that its layout is kept."""
