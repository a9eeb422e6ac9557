"""Gathers glyphs into lines. A line ends at a rule or a wide gap, so each cell has its own."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

from dragoman.formats.pdf.content.page import Drawing, Glyph
from dragoman.formats.pdf.geometry import Box, BoxIndex
from dragoman.formats.pdf.layout.gaps import cut_at_gutters, cut_at_rules, join_stretched
from dragoman.formats.pdf.layout.line import SAME_BASELINE, SPACE, WIDE_GAP, Line
from dragoman.formats.pdf.limits import take_steps

_STEPS_IN_A_CHAIN = 100  # with what later stages do for its line
_SCRIPT_SHIFT = 0.75  # ems
_ACCENTS = {"`": "\u0300", "´": "\u0301", "ˆ": "\u0302", "^": "\u0302", "˜": "\u0303"}
_ACCENTS |= {"~": "\u0303", "¯": "\u0304", "˘": "\u0306", "˙": "\u0307", "¨": "\u0308"}
_ACCENTS |= {"˚": "\u030a", "˝": "\u030b", "ˇ": "\u030c", "¸": "\u0327", "˛": "\u0328"}


def find_lines(glyphs: Sequence[Glyph], drawings: BoxIndex[Drawing]) -> list[Line]:
    """In the order in which they begin to be drawn."""
    lines = [
        part for line in _merged(list(_chains(glyphs))) for part in cut_at_rules(line, drawings)
    ]
    lines = _take_in_initials(lines)
    for line in lines:
        _combine_accents(line)
        _mark_spaces(line)
    lines = join_stretched(cut_at_gutters(lines), drawings)
    return sorted(lines, key=lambda line: min(glyph.serial for glyph in line.glyphs))


def _chains(glyphs: Sequence[Glyph]) -> Iterator[Line]:
    """Glyphs that are drawn one after the other along a baseline, with their indices."""
    chain: list[Glyph] = []
    size = y = right = 0.0
    is_unsure = False
    for glyph in glyphs:
        own = glyph.run.size
        if chain and _is_a_mark(glyph) and abs(glyph.left - right) + abs(glyph.y - y) < 2.5 * size:
            chain.append(glyph)
            continue
        if chain:
            em, shift, gap = max(size, own), abs(glyph.y - y), glyph.left - right
            if shift < SAME_BASELINE * min(size, own):
                is_overprint = glyph.run.font.traits.is_math  # as the ring of TeX's ©
                back = (
                    1.0 if is_overprint or {chain[-1].text, glyph.text} & _ACCENTS.keys() else 0.35
                )
                is_near = -back * em < gap < WIDE_GAP * min(size, own) and em < 2.2 * min(size, own)
            else:
                ahead = 1.0 if glyph.text in _ACCENTS else 0.6
                is_math = glyph.run.font.traits.is_math or chain[-1].run.font.traits.is_math
                is_script = 0.4 * em < min(size, own) < 0.9 * em and shift < _SCRIPT_SHIFT * em
                is_near = (is_script or shift < (1.25 if is_math else 0.4) * em) and (
                    -(3.0 if own < 0.9 * size else 1.0) * em < gap < ahead * em
                )
            if not is_near:
                yield Line(chain)
                chain = []
        # A big operator or a root hangs from its baseline, so the next letter tells the line's.
        if not chain or own > 1.1 * size or (is_unsure and own > 0.9 * size):
            size, y, is_unsure = own, glyph.y, glyph.run.font.traits.is_math
        right = max(right, glyph.right) if chain else glyph.right
        chain.append(glyph)
    if chain:
        yield Line(chain)


def _is_a_mark(glyph: Glyph) -> bool:
    """Whether it is set over or under a letter, and takes no room of its own."""
    has_no_width = glyph.right - glyph.left < 0.02 * glyph.run.size
    return not glyph.text or (has_no_width and not glyph.text.isascii())


def _merged(chains: list[Line]) -> list[Line]:
    """Joins chains that meet, in whichever order they were drawn."""
    rows: defaultdict[int, list[Line]] = defaultdict(list)
    lines: list[Line] = []
    changed = set()
    for chain in sorted(chains, key=lambda each: each.left):
        take_steps(_STEPS_IN_A_CHAIN)
        row, reach = round(chain.y), min(1 + round(0.5 * chain.size), 20)
        near = (line for each in range(row - reach, row + reach + 1) for line in rows[each][-2:])
        for line in sorted(near, key=lambda each: abs(each.y - chain.y)):
            if _is_double(line, chain):
                line.doubles += chain.glyphs
            elif _meets(line, chain):
                line.absorb(chain)
                changed.add(line)
            else:
                continue
            break
        else:
            rows[row].append(chain)
            lines.append(chain)
    for line in changed:
        line.measure()
    return lines


def _is_double(line: Line, chain: Line) -> bool:
    """Whether the chain is drawn again almost where the line has it."""
    if abs(line.y - chain.y) > 0.15 * line.size or chain.left >= line.right:
        return False
    take_steps(len(line.glyphs) / 10)
    first = chain.glyphs[0]
    near = min(0.15 * line.size, 0.5 * (first.right - first.left))
    for index, glyph in enumerate(line.glyphs):
        if glyph.text == first.text and abs(glyph.left - first.left) < near:
            again = list(zip(line.glyphs[index:], chain.glyphs, strict=False))
            if all(old.text == new.text for old, new in again):
                # Where each letter is doubled in turn, a chain runs on into the next letter.
                line.glyphs += chain.glyphs[len(again) :]
                line.right = max(line.right, chain.right)
                del chain.glyphs[len(again) :]
                return True
    return False


def _meets(line: Line, chain: Line) -> bool:
    small, em = sorted((line.size, chain.size))
    gap, shift = chain.left - line.right, abs(line.y - chain.y)
    if shift < SAME_BASELINE * small and em < 2.2 * small:
        fills_a_hole = chain.box.width < 1.2 * em or line.right - line.left < 1.2 * em
        return gap < 0.6 * small and (gap > -0.5 * em or fills_a_hole)
    is_script = 0.4 * em < chain.size < 0.9 * em and shift < 0.5 * em and len(chain.glyphs) < 6
    return is_script and -0.5 * em < gap < 0.3 * em


def _combine_accents(line: Line) -> None:
    """TeX draws an accent as a glyph of its own, over its letter."""
    glyphs, early = line.glyphs, []
    for at, pair in enumerate(pairwise(glyphs)):
        for accent, letter in (pair, pair[::-1]):
            is_pair = accent.text in _ACCENTS and letter.text[:1].isalpha()
            if is_pair and letter.left < (accent.left + accent.right) / 2 < letter.right:
                composed = letter.text.replace("ı", "i") + _ACCENTS[accent.text]
                letter.text, accent.text = unicodedata.normalize("NFC", composed), ""
                early += [at] * (accent is pair[0])
    for at in early:  # or it would count to the word before
        glyphs[at + 1].follows_space |= glyphs[at].follows_space
        glyphs[at], glyphs[at + 1] = glyphs[at + 1], glyphs[at]


def _mark_spaces(line: Line) -> None:
    """By gaps, since many files draw no spaces, and others draw them under letters."""
    gaps, right = [], line.glyphs[0].right
    for glyph in line.glyphs[1:]:
        gaps.append(0.0 if _is_a_mark(glyph) else (glyph.left - right) / line.size)
        right = right if _is_a_mark(glyph) else max(right, glyph.right)
    tracking = line.tracking
    line.glyphs[0].follows_space = False
    for glyph, gap in zip(line.glyphs[1:], gaps, strict=True):
        glyph.follows_space = gap > (0.05 if glyph.follows_space else SPACE + tracking)


def _take_in_initials(lines: list[Line]) -> list[Line]:
    """Reads a drop capital as its paragraph's first letter. The lines beside it get its room."""
    index = BoxIndex((line.core, line) for line in lines)
    taken = set()
    for initial in (line for line in lines if len(line.glyphs) == 1 and line.text.isupper()):
        reach = Box(
            initial.right,
            initial.y,
            initial.right + initial.size / 3,
            initial.y + 0.7 * initial.size,
        )
        beside = [line for _, line in index.touching(reach) if 2 * line.size < initial.size]
        first = max(beside, key=lambda line: line.y, default=None)
        if (
            first is None
            or len(first.glyphs) < 12
            or (len(beside) < 2 and not first.text[:1].islower())
        ):
            continue
        letter = first.glyphs[0]
        letter.text = initial.text + " " * letter.follows_space + letter.text
        first.doubles += initial.glyphs
        taken.add(initial)
        for line in beside:
            line.left, line.box = initial.left, line.box._replace(left=initial.left)
    return [line for line in lines if line not in taken]
