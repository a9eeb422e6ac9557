"""Glossaries: their limits, their files, and finding their terms in a sentence."""

from dragoman.text.glossary.csv_files import parse_glossary
from dragoman.text.glossary.matching import Glossary, check_glossary, find_written
from dragoman.text.languages.inflection import is_infinitive

__all__ = ["Glossary", "check_glossary", "find_written", "is_infinitive", "parse_glossary"]
