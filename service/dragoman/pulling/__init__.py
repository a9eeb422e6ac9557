"""From what a user names, a REF or a language pair, to bundles that are known to work."""

from dragoman.pulling.defaults import pull_pairs
from dragoman.pulling.references import obtain, pull

__all__ = ["obtain", "pull", "pull_pairs"]
