"""Punctuation: made readable for the model, and given back as the writer had it."""

import re
import unicodedata
from collections.abc import Iterator

from dragoman.text.model import Lexicon
from dragoman.text.rewriting import Edit
from dragoman.text.words import CLOSERS, WORD, ends_sentence

LOOKALIKES = {
    **dict.fromkeys("“”„‟«»", '"'),
    **dict.fromkeys("‘’‚‛‹›´", "'"),
    **dict.fromkeys("‐‑‒–−", "-"),
    "—": " - ",
    "…": "...",
}
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")
_DASH = re.compile(r"(?<= )(?:--?|[–—])(?= )|—")
_FINAL_STOP = re.compile(r"(?:^|\W)(?:\w{5,}|\w*\d)(\.)$")


def simplify(text: str, lexicon: Lexicon) -> Iterator[Edit]:
    """Leaves only what the tokeniser will not change, so that its offsets are ours."""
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
    if "…" in source and "..." not in source:
        yield from (Edit(*dots.span(), "…") for dots in re.finditer(r"\.\.\.", output))
    if "—" in source or "–" in source:
        dashes, written = _DASH.findall(source), list(_DASH.finditer(output))
        if len(dashes) == len(written):
            yield from (Edit(*at.span(), dash) for at, dash in zip(written, dashes, strict=True))
    # A heading or a fragment gains no full stop. After a short word it may mark an abbreviation.
    if not ends_sentence(source) and (stop := _FINAL_STOP.search(output[-40:])):
        if not stop[0][-2].isdigit() or source.rstrip(CLOSERS)[-1:].isupper():
            yield Edit(len(output) - 1, len(output), "")
