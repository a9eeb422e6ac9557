"""Estimates how good a translation is without a reference, by comparing it with its source."""
