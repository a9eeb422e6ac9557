"""Fills in a character that the model cannot write, where the source has the same word."""

import re

from dragoman.text.core.requests import UNKNOWN

_DAMAGED_WORD = re.compile(rf"(?<![\w{UNKNOWN}])\w*+{UNKNOWN}[\w{UNKNOWN}]*+")


def respell_from_source(output: str, source: str) -> str:
    """Gives damaged words, usually names, the source's spelling. The length stays the same."""
    if UNKNOWN not in output:
        return output
    return _DAMAGED_WORD.sub(lambda word: _from_source(word[0], source), output)


def _from_source(damaged: str, source: str) -> str:
    if len(damaged) <= 2 * damaged.count(UNKNOWN):
        return damaged
    pattern = re.escape(damaged).replace(UNKNOWN, r"\w")
    match = re.search(rf"(?<!\w){pattern}(?!\w)", source)
    return match[0] if match else damaged
