"""Simplifies punctuation for the model, and restores the writer's own afterwards."""

import re
import unicodedata
from collections.abc import Iterator

from dragoman.text.core.requests import Lexicon
from dragoman.text.core.rewriting import Edit
from dragoman.text.core.words import CLOSERS, WORD, ends_sentence

LOOKALIKES = {
    **dict.fromkeys("“”„‟«»", '"'),
    **dict.fromkeys("‘’‚‛‹›´", "'"),
    **dict.fromkeys("‐‑‒–−", "-"),
    "—": " - ",
    "…": "...",
}
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")
_DASH = re.compile(r"(?<= )(?:--?|[–—])(?= )|—")
_FINAL_STOP = re.compile(r"(?:\w{5}|\0)\.$")
_STOP = re.compile(r"[.!?…]+$")
_SPACE_BEFORE_STOP = re.compile(r" (?=[.,](?: |$))")


def simplify(text: str, lexicon: Lexicon) -> Iterator[Edit]:
    """Replaces the characters that the tokeniser would change, so that its offsets are ours."""
    if text.isascii():
        return
    for match in _NOT_ASCII.finditer(text):
        character = match[0]
        plain = unicodedata.normalize("NFKC", character)
        if character in LOOKALIKES and (plain != character or not lexicon.spells(character)):
            spaced = text[match.start() - 1 : match.start()] == " "
            yield Edit(*match.span(), LOOKALIKES[character].strip(" " if spaced else ""))
    if not unicodedata.is_normalized("NFKC", text):
        for word in WORD.finditer(text):
            if (plain := unicodedata.normalize("NFKC", word[0])) != word[0]:
                yield Edit(*word.span(), plain)


def restore_punctuation(source: str, output: str) -> Iterator[Edit]:
    """Gives the output the source's ellipses, dashes and ending. Its spans are NUL here."""
    if "…" in source and "..." not in source:
        yield from (Edit(*dots.span(), "…") for dots in re.finditer(r"\.\.\.", output))
    if "—" in source or "–" in source:
        dashes, written = _DASH.findall(source), list(_DASH.finditer(output))
        if len(dashes) == len(written):
            yield from (Edit(*at.span(), dash) for at, dash in zip(written, dashes, strict=True))
    if " ." not in source and " ," not in source:
        yield from (Edit(*space.span(), "") for space in _SPACE_BEFORE_STOP.finditer(output))
    yield from _restore_ending(source, output)


def _restore_ending(source: str, output: str) -> Iterator[Edit]:
    end = len(output)
    if not ends_sentence(source):
        # A heading or a fragment gains no full stop. After a short word it may be an abbreviation.
        if _FINAL_STOP.search(output[-40:]):
            yield Edit(end - 1, end, "")
    elif (stop := _STOP.search(source[-20:])) and output[-1].isalnum():
        yield Edit(end, end, stop[0])
    if source[-1] in '"”' and sum(map(output.count, '"„“”')) % 2 and output[-1] not in CLOSERS:
        yield Edit(end, end, "“" if "„" in output else source[-1])
