"""Finds the glyphs that are no prose: formulas, code, indices, blanks, and those without text."""

from collections.abc import Collection, Iterator, Sequence
from itertools import groupby, pairwise

import regex

from dragoman.formats.pdf.content.page import Glyph
from dragoman.formats.pdf.content.source_fonts import UNMAPPED, SourceFont
from dragoman.formats.pdf.layout.line import Line
from dragoman.formats.pdf.paragraph import Inset, Kind, Paragraph, Span

_MATH_LETTER = regex.compile(r"[\U0001d400-\U0001d7ffℎ∑∏∫√∂∇]")
_OPERAND = regex.compile(r"[\d\p{Sm}\p{P}]+|\p{Greek}\p{M}?|log|exp|sin|cos|tan|max|min|lim|ln|mod")
_RELATION = regex.compile(r"[=<>≤≥≈≠]")
_NAME = regex.compile(r"[\p{L}\p{M}]{3,}|\p{Han}")
_LATIN_WORD = regex.compile(r"[A-Za-z]{3}")
_ORDINAL = regex.compile(r"st|nd|rd|th|e|er|re|ème|o|a")
_SUFFIX = regex.compile(r"-[^\W\d_]{2,}\W*$")  # as in "n-gram"
_CODE_SIGN = regex.compile(r"[{}=<>_\[\]#\\|$]|\w\(|\);|--|\w\.\w|/\w")
_SOURCE_LINE = regex.compile(r"<[!/?]?\w.*>|.*\{|(?=.*;$)(.*\w\(|\S+( \S+){0,3} ?\S?=).*")
_STOPS = (".", ",", ";", ":")
_MOST_SIGNS = 0.015  # per character of typewritten prose


def kept_fonts(lines: Sequence[Line]) -> set[SourceFont]:
    """The fonts of a page whose glyphs are not to be translated: those of code, and of signs."""
    fonts = {glyph.run.font for line in lines for glyph in line.glyphs}
    code = set() if _is_typewritten(lines) else {f for f in fonts if f.traits.is_monospaced}
    return code | {font for font in fonts if font.traits.is_symbol} | _sign_fonts(lines)


def _sign_fonts(lines: Sequence[Line]) -> set[SourceFont]:
    """Those that set single glyphs amid another family's words, and that never spell a word.

    Publishers' fonts give "µ" the code of "m", and "°" that of "1". A font that only makes up for
    a missing letter is not needed for any of Latin-1.
    """
    guests: set[SourceFont] = set()
    spelling: set[str] = set()
    for line in lines:
        runs = [list(run) for _, run in groupby(line.glyphs, lambda g: g.run.font.traits.family)]
        hosts = [run for run in runs if _LATIN_WORD.search(_text(run))]
        spelling.update(run[0].run.font.traits.family for run in hosts)
        spelling.update(run[0].run.font.traits.family for run in runs if run[4:])
        if hosts:
            guests.update(g.run.font for run in runs for g in run if g.text < "\u0100")
    return {font for font in guests if font.traits.family not in spelling}


def _is_typewritten(lines: Sequence[Line]) -> bool:
    """Whether a page's monospaced text is its prose, and not code."""
    typed = [line.text for line in lines if line.glyphs[0].run.font.traits.is_monospaced]
    text = " ".join(typed)
    is_most = len(text) > 0.7 * sum(len(line.text) for line in lines)
    return is_most and len(_CODE_SIGN.findall(text)) <= _MOST_SIGNS * len(text)


def source_code(lines: Sequence[Line]) -> set[Line]:
    """The lines of listings in a proportional font, which only their text gives away."""
    rows = [list(row) for _, row in groupby(lines, lambda line: round(line.y))]
    texts = [" ".join(line.text for line in row) for row in rows]
    found = {index for index, text in enumerate(texts) if _SOURCE_LINE.fullmatch(text)}
    # A statement such as "return result;" shows what it is by its neighbours.
    found |= {
        index
        for index, text in enumerate(texts)
        if text.endswith((";", "}")) and not found.isdisjoint(range(index - 2, index + 3))
    }
    return {line for index in found for line in rows[index]}


def is_math(glyph: Glyph) -> bool:
    return glyph.run.font.traits.is_math or _MATH_LETTER.match(glyph.text) is not None


def stretches(
    line: Line, kept: Collection[SourceFont]
) -> Iterator[tuple[Kind | None, list[Glyph]]]:
    """The line's glyphs in stretches that are prose (None), a formula, or a note's mark."""
    kinds: dict[Glyph, Kind] = {}
    words = line.words
    in_formula = [any(map(is_math, word)) for word in words]
    for index in (*range(len(words)), *reversed(range(len(words)))):
        text = _text(words[index])
        follows = index > 0 and in_formula[index - 1] and words[index - 1][-1].text not in _STOPS
        leads = any(in_formula[index + 1 : index + 2]) and not text.endswith(_STOPS)
        in_formula[index] |= (follows or leads) and _OPERAND.fullmatch(text) is not None
    for index, word in enumerate(words):
        if in_formula[index]:
            is_inner = any(in_formula[index + 1 : index + 2]) and word[-1].text != "."
            kinds |= dict.fromkeys(word if is_inner else _without_ending(word), Kind.FORMULA)
        else:
            kinds |= _kinds_within(word, line, kept)
    for kind, glyphs in groupby(line.glyphs, kinds.get):
        yield kind, list(glyphs)


def displayed(paragraphs: Sequence[Paragraph]) -> set[Paragraph]:
    """Those that are parts of displayed formulas, in which a few words are only names."""
    found = {each for each in paragraphs if _is_a_formula(each)}
    drawn = sorted(paragraphs, key=lambda each: each.frames[0].glyphs[0])
    for known, other in (*pairwise(drawn), *pairwise(reversed(drawn))):
        frame = other.frames[0]
        is_short = len(frame.lines) == 1 and len(other.text.split()) < 4
        reach = frame.box.grown(0.6 * frame.size, 0.45 * frame.size)
        if known in found and is_short and not frame.marker and reach.touches(known.frames[0].box):
            found.add(other)  # a numerator, a limit or an index
    return found


def _is_a_formula(paragraph: Paragraph) -> bool:
    text = paragraph.text
    outside = " ".join(piece.text for piece in paragraph.pieces if isinstance(piece, Span))
    words = [word for word in _NAME.findall(outside) if not _OPERAND.fullmatch(word)]
    if len(words) > 2:
        return False
    has_math = any(is_math(g) for p in paragraph.pieces if isinstance(p, Inset) for g in p.glyphs)
    is_mostly_signs = 3 * sum(map(len, words)) < len(text.replace(" ", ""))
    return "=" in (text[:1], text[-1:]) or (
        is_mostly_signs and bool(has_math or _RELATION.search(text))
    )


def _kinds_within(word: list[Glyph], line: Line, kept: Collection[SourceFont]) -> dict[Glyph, Kind]:
    is_blank = "___" in _text(word)
    kinds = {
        glyph: Kind.FORMULA
        for glyph in word
        if glyph.text == UNMAPPED
        or (is_blank and glyph.text == "_")
        or (glyph.run.font in kept and (glyph.text < "\u2e80" or glyph.run.font.traits.is_symbol))
    }
    shifted = [glyph for glyph in word if _is_shifted(glyph, line)]
    if not shifted:
        return kinds
    base = _text(word[: word.index(shifted[0])])
    if base[-1:].isdigit() and _ORDINAL.fullmatch(_text(shifted)):
        return kinds
    ends_the_word = not any(g.text.isalnum() for g in word[word.index(shifted[-1]) + 1 :])
    is_power = base.isdigit() or (base.isalpha() and len(base) < 3 and base.isascii())
    if ends_the_word and not is_power and all(glyph.y > line.y for glyph in shifted):
        return kinds | dict.fromkeys(shifted, Kind.NOTE)
    if len(word) > 12:  # a script without spaces
        return kinds | dict.fromkeys(shifted, Kind.NOTE)
    return kinds | dict.fromkeys([*_without_ending(word), *shifted], Kind.FORMULA)


def _is_shifted(glyph: Glyph, line: Line) -> bool:
    is_small = glyph.run.size < 0.9 * line.size
    return is_small and abs(glyph.y - line.y) > 0.06 * line.size and bool(glyph.text)


def _without_ending(word: list[Glyph]) -> list[Glyph]:
    suffix = _SUFFIX.search("".join(glyph.text[:1] or " " for glyph in word))
    if suffix and not any(map(is_math, word[suffix.start() :])):
        return word[: suffix.start()]
    return word[:-1] if len(word) > 1 and word[-1].text in _STOPS else word


def _text(glyphs: Sequence[Glyph]) -> str:
    return "".join(glyph.text for glyph in glyphs)
