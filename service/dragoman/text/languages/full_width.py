"""Gives Chinese and Japanese their full-width punctuation.

SentencePiece normalises these signs to ASCII, so a model has never seen or written them. In the
texts here, protected spans have been overwritten with NUL.
"""

from collections.abc import Iterator

import regex

from dragoman.text.core.rewriting import Edit, Rewrite
from dragoman.text.languages.scripts import translate_punctuation

_IDEOGRAPH = r"[\p{Han}\p{Hiragana}\p{Katakana}ー]"
_WIDE = rf"(?:{_IDEOGRAPH}|[。、《》「」『』])"
_NO_WORD = r"[^\w\0]*?"
# A sign stays where it has Latin letters, digits or spans on both sides: "1,500", "Hello, Dolly".
_SIGN = regex.compile(rf"[,;:?!](?:(?<={_WIDE}{_NO_WORD})|(?={_NO_WORD}(?:{_WIDE}|$)))")
# Brackets go in pairs, and stay where Latin text follows a Latin word: "f(x)".
_BRACKETS = regex.compile(
    rf"\((?:(?<=(?:{_WIDE}|^){_NO_WORD})|(?=[^()]*{_IDEOGRAPH}))(?:[^()]|\([^()]*\))*+\)"
)
_ANY_IDEOGRAPH = regex.compile(_IDEOGRAPH)
_SPACE = regex.compile(r"(?<!\0) (?!\0)")  # one beside a span is dealt with as that is restored
_HAS_OWN_SPACE = frozenset("。、，；：？！（）")


def widen_punctuation(output: str, language: str) -> Iterator[Edit]:
    if not _ANY_IDEOGRAPH.search(output):
        return
    for sign in _SIGN.finditer(output):
        yield Edit(*sign.span(), translate_punctuation(sign[0], "en", language))
    for pair in _BRACKETS.finditer(output, overlapped=True):
        yield Edit(pair.start(), pair.start() + 1, "（")
        yield Edit(pair.end() - 1, pair.end(), "）")


def close_gaps(output: str, language: str) -> Iterator[Edit]:
    """Drop the spaces beside full-width signs, whose glyphs bring their own."""
    if " " not in output:
        return
    widened = Rewrite(output, list(widen_punctuation(output, language))).text
    for space in _SPACE.finditer(output):
        before, after = widened[: space.start()].rstrip("”’")[-1:], widened[space.end() :][:1]
        if before in _HAS_OWN_SPACE or after in _HAS_OWN_SPACE:
            yield Edit(*space.span(), "")
