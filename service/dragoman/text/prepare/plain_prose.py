"""Recognises text that is only words, numbers and punctuation, as most sentences are.

Such text holds no markup, no syntax to protect and no odd white space, so the searches for those
can be skipped. They cost ten times as much as this one match.
"""

import re

_SMALL = "a-zÀ-ÖØ-öø-ɏΆΈ-ώЀ-ӿḀ-ỿ"  # and capitals beyond ASCII, which make no camelCase
_WORD = rf"(?:[{_SMALL}]{{1,30}}+|[A-Z]{{1,20}}+[{_SMALL}]{{0,30}}+)"
_NUMBER = r"[$£€]?[0-9]{1,6}+(?:[.,:][0-9]{1,3}+)?+(?:%|[a-z]{1,3}+)?+"
_TOKEN = (
    rf"""[("“‘'¿¡]?+(?:{_WORD}|(?!\$[0-9]\b){_NUMBER})(?:[-'’]{_WORD})*+[.,;:!?"”’')]{{0,2}}+"""
)
_PLAIN_PROSE = re.compile(rf"{_TOKEN}(?: {_TOKEN})*+")


def is_plain_prose(text: str) -> bool:
    return _PLAIN_PROSE.fullmatch(text) is not None
