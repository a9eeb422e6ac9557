"""Puts line ends, subtitle cues and other special white space between a translation's words."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence

import regex

from dragoman.text.core.content import Break, Mark
from dragoman.text.core.marked import Marked, Placed
from dragoman.text.core.rewriting import Edit
from dragoman.text.core.words import Range
from dragoman.text.tags.attention_alignment import Alignment, Anchor

# In characters of distance from the ideal place.
_PUNCTUATION_BONUS = 8
_OTHER_ELEMENT_PENALTY = 40

# Where Unicode lets a line break in Chinese and Japanese, and where it is best: after a comma, or
# after the kana that end a Japanese phrase.
_BETWEEN_IDEOGRAPHS = regex.compile(r"(?<=\p{Line_Break=ID})(?=\p{Han})")
_AFTER_PHRASE = regex.compile(
    r"(?<=[，、；：,;])(?=\p{Line_Break=ID})|(?<=\p{Hiragana})(?=[\p{Han}\p{Katakana}])"
)


class NoRoomError(Exception):
    """A translation cannot hold its sentence's marks, so the sentence has to be cut at them."""


def place_spaces(
    spaces: Sequence[Placed],
    source: str,
    text: str,
    alignment: Alignment,
    anchors: Sequence[Anchor],
    extents: Sequence[tuple[Range, Range]],
    styles: Sequence[str] = (),
) -> tuple[str, list[Placed]]:
    """Gives each space a gap between words, or else the end. Line ends keep their order.

    Each element has its extents in the source and in the translation, and perhaps a style.
    """
    gaps = _gaps(text, anchors)
    essential = [space for space in spaces if space.mark.strength >= Break.WRAP]
    placed: list[Placed] = []
    first = 0
    for index, (offset, mark) in enumerate(essential):
        choices = gaps[first : max(len(gaps) - (len(essential) - index - 1), 0)]
        # A line end may leave an element, but never lands in a new one. A `<br>` does neither.
        fits = set.__eq__ if _is_element(mark) else set.__le__
        around = _within(offset, extents, 0)
        choices = [gap for gap in choices if fits(_within(gap, extents, 1), around)]
        # Italics may not move into a line that is all in italics.
        switched = {part.style for part in mark.parts if isinstance(part, Mark) and part.style}
        for (old, new), style in zip(extents, styles, strict=False) if switched else ():
            if style in switched:
                choices = [gap for gap in choices if (new.start < gap) == (old.start < offset)]
        if not choices:
            raise NoRoomError
        placed.append(Placed(_nearest(offset, source, text, choices, extents), mark))
        first = gaps.index(placed[-1].offset) + 1
    gaps = sorted(set(gaps) - {offset for offset, _ in placed})
    for offset, mark in spaces:
        if mark.strength >= Break.WRAP:
            continue
        if not gaps:
            placed.append(Placed(len(text), mark))
            text += " "
            continue
        if mark.strength is Break.SPACE:
            gap = _beside_same_word(offset, alignment, gaps)
        else:
            gap = _nearest(offset, source, text, gaps, extents)
        placed.append(Placed(gap, mark))
        gaps.remove(gap)
    return text, placed


def open_gaps(sentence: Marked, text: str) -> Iterator[Edit]:
    """Adds a space to a Chinese or Japanese translation for each line end that it has to hold."""
    breaks = [at for at, mark in sentence.marks if mark.width and mark.strength >= Break.WRAP]
    if not breaks:
        return
    bonuses = {gap.start(): 0.0 for gap in _BETWEEN_IDEOGRAPHS.finditer(text)}
    bonuses |= {gap.start(): _PUNCTUATION_BONUS / 2 for gap in _AFTER_PHRASE.finditer(text)}
    for offset in breaks:
        ideal = offset * len(text) / len(sentence.text)
        costs = [(abs(gap - ideal) - bonus, gap) for gap, bonus in bonuses.items()]
        spaces = [(abs(gap - ideal), gap) for gap in _gaps(text, ())]
        if costs and min(costs + spaces) not in spaces:
            gap = min(costs)[1]
            del bonuses[gap]
            yield Edit(gap, gap, " ")


def _is_element(mark: Mark) -> bool:
    return mark.raw.lstrip().lower().startswith("<br")


def _gaps(text: str, anchors: Sequence[Anchor]) -> list[int]:
    return [
        index
        for index, character in enumerate(text)
        if character == " " and not any(a.target.start <= index < a.target.end for a in anchors)
    ]


def _within(offset: int, extents: Sequence[tuple[Range, Range]], side: int) -> set[int]:
    return {
        n for n, extent in enumerate(extents) if extent[side].start <= offset < extent[side].end
    }


def _nearest(
    offset: int, source: str, text: str, gaps: Sequence[int], extents: Sequence[tuple[Range, Range]]
) -> int:
    """The gap at about the same share of the text, since a subtitle has to fit its time."""
    ideal = offset * len(text) / len(source)
    elements = _within(offset, extents, 0)
    bonus = _PUNCTUATION_BONUS * (1 if source[offset - 1].isalnum() else 3)

    def cost(gap: int) -> float:
        penalty = _OTHER_ELEMENT_PENALTY * (_within(gap, extents, 1) != elements)
        return abs(gap - ideal) + penalty - bonus * (text[gap - 1] in ",;:.!?")

    return min(gaps, key=cost)


def _beside_same_word(offset: int, alignment: Alignment, gaps: Sequence[int]) -> int:
    """The gap after the word that the space followed, as for the no-break space in "10 km"."""
    before = max(bisect_left(alignment.source, offset, key=lambda unit: unit.start) - 1, 0)
    unit = alignment.target[alignment.best_target(before, range(len(alignment.target)))]
    return min(gaps, key=lambda gap: abs(gap - unit.end))
