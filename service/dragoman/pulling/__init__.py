"""From what a user names, a REF or a language pair, to bundles that are known to work."""

from dragoman.pulling.defaults import choose_bundles, pull_pairs
from dragoman.pulling.references import obtain, pull

__all__ = ["choose_bundles", "obtain", "pull", "pull_pairs"]
