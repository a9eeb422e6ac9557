"""Glossaries: their limits, their files, and finding their terms in a sentence."""

from dragoman.text.glossary.csv_files import parse_glossary
from dragoman.text.glossary.limits import check_glossary
from dragoman.text.glossary.matching import Glossary

__all__ = ["Glossary", "check_glossary", "parse_glossary"]
