"""Turns a paragraph's text into words of positioned glyphs, with HarfBuzz."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import groupby, pairwise
from typing import NamedTuple

import regex
import uharfbuzz as hb

from dragoman.formats.pdf.content.page import Glyph
from dragoman.formats.pdf.paragraph import Inset, Kind, Piece, Span, Style
from dragoman.formats.pdf.setting import bidi
from dragoman.formats.pdf.setting.line_breaks import break_opportunities
from dragoman.formats.pdf.setting.typefaces import Typeface, Typefaces

_CONTROL = regex.compile(r"[\p{Cc}\p{Zl}\p{Zp}]")
# Letters of one kind with their marks, or what all scripts share.
_SCRIPT_RUN = regex.compile(
    r"(?:[\p{Latin}\p{Greek}\p{Cyrillic}\p{Common}]\p{Inherited}*)+"
    r"|[^\p{Latin}\p{Greek}\p{Cyrillic}\p{Common}]+"
)
_EAST_ASIAN = regex.compile(r"([\p{Han}\p{Hiragana}\p{Katakana}\u3000-\u30ff\uff00-\uffef]+)")
_GRAPHEME = regex.compile(r"\X")
_STAND_INS = {Kind.FORMULA: "\ufffc", Kind.NOTE: "*", Kind.GAP: " "}
_FIRST_JOINED = "\u0530"  # the letters before it, of Latin, Greek and Cyrillic, stand each alone
_WORDS_KEPT = 4096


class ShapedGlyph(NamedTuple):
    """Lengths are in ems."""

    number: int
    advance: float
    x: float
    y: float


class Cluster(NamedTuple):
    text: str
    glyphs: tuple[ShapedGlyph, ...]


class Shaped(NamedTuple):
    typeface: Typeface
    clusters: tuple[Cluster, ...]  # from left to right
    width: float  # in ems, like the reach of its ink above and below the baseline
    ascent: float
    descent: float


class Fragment(NamedTuple):
    """Part of a word, in one face, style and direction."""

    content: Shaped | Inset
    style: Style
    level: int
    width: float  # in points, before any shrinking


@dataclass(slots=True)
class Word:
    """What no line may break, and the space after it."""

    fragments: list[Fragment]
    space: Fragment | None = None

    @property
    def width(self) -> float:
        return sum(fragment.width for fragment in self.fragments)


class Shaper:
    def __init__(self, typefaces: Typefaces) -> None:
        self.typefaces = typefaces
        self._shape = lru_cache(_WORDS_KEPT)(self._shape_run)
        self._shared = lru_cache(_WORDS_KEPT)(lambda cluster: cluster)  # among all words

    def words(self, pieces: Sequence[Piece], rare_glyphs: Mapping[str, Glyph]) -> list[Word]:
        if not self.typefaces.is_right_to_left:  # which would turn the parts round
            pieces = [part for piece in pieces for part in _breakable(piece)]
        texts = [_stand_in(piece) for piece in pieces]
        text = "".join(texts)
        owners = [index for index, each in enumerate(texts) for _ in each]
        levels = bidi.levels(text, int(self.typefaces.is_right_to_left))
        keys = list(zip(owners, levels, map(" ".__eq__, text), strict=True))
        words = []
        for start, end in pairwise(break_opportunities(text)):
            fragments: list[Fragment] = []
            runs = groupby(range(start, end), keys.__getitem__)
            is_space = False
            for (owner, level, is_space), offsets in runs:
                piece = pieces[owner]
                if isinstance(piece, Inset):
                    fragments.append(Fragment(piece, piece.style, level, piece.right - piece.left))
                elif is_space and fragments and isinstance(before := fragments[-1].content, Shaped):
                    # In the face of its word, since some viewers drop a space that stands alone.
                    fragments.append(self._space(before.typeface, piece.style, level))
                else:
                    run = " " if is_space else "".join(map(text.__getitem__, offsets))
                    fragments += self._fragments(run, piece.style, level, rare_glyphs)
            space = fragments.pop() if is_space else None
            if fragments:
                words.append(Word(fragments, space))
        return words

    def _fragments(
        self, text: str, style: Style, level: int, rare_glyphs: Mapping[str, Glyph]
    ) -> Iterator[Fragment]:
        for part, typeface in self._by_typeface(text, style):
            if typeface:
                tracking = style.tracking * (max(part) < _FIRST_JOINED)
                shaped = self._shape(
                    part, typeface, level % 2, style.font.is_small_capitals, tracking
                )
                yield Fragment(shaped, style, level, shaped.width * typeface.size * style.size)
            elif glyph := rare_glyphs.get(part) or rare_glyphs.get(part[0]):
                inset = Inset(Kind.FORMULA, [glyph], (), glyph.left, glyph.right, glyph.y, style)
                yield Fragment(inset, style, level, glyph.right - glyph.left)
            else:
                lacking = (each for each in part if not self.typefaces.covering(each, style.font))
                raise self.typefaces.missing(next(lacking, part[0]))

    def _space(self, typeface: Typeface, style: Style, level: int) -> Fragment:
        if not typeface.face.font.get_nominal_glyph(ord(" ")):
            typeface = self.typefaces.usual(style.font)
        shaped = self._shape(" ", typeface, level % 2, False, style.tracking)
        return Fragment(shaped, style, level, shaped.width * typeface.size * style.size)

    def _by_typeface(self, text: str, style: Style) -> Iterator[tuple[str, Typeface | None]]:
        covering = self.typefaces.covering
        if text.isascii():
            yield text, covering("a", style.font)
            return
        for index, stretch in enumerate(_EAST_ASIAN.split(text)):
            for run in [stretch] if index % 2 else _SCRIPT_RUN.findall(stretch):
                # Wide punctuation goes with the ideographs, whichever other font has it too.
                typeface = covering(run + "\u4e00" * (index % 2), style.font)
                if typeface and (
                    index % 2 or run.isalpha() or typeface is covering("a", style.font)
                ):
                    yield run, typeface
                    continue
                each_own = ((each, covering(each, style.font)) for each in _GRAPHEME.findall(run))
                for typeface, group in groupby(each_own, lambda pair: pair[1]):
                    parts = [part for part, _ in group]
                    yield from (
                        [("".join(parts), typeface)] if typeface else ((p, None) for p in parts)
                    )

    def _shape_run(
        self, text: str, typeface: Typeface, is_reversed: int, in_capitals: bool, tracking: float
    ) -> Shaped:
        font = typeface.face.font
        buffer = hb.Buffer()
        buffer.add_codepoints([*map(ord, text)])
        buffer.direction = "rtl" if is_reversed else "ltr"
        if is_reversed:
            buffer.cluster_level = hb.BufferClusterLevel.MONOTONE_CHARACTERS
        buffer.language = self.typefaces.tag
        buffer.guess_segment_properties()
        # Without the ligatures of Latin, every reader's search finds "office".
        hb.shape(font, buffer, {"liga": text[0] >= _FIRST_JOINED, "smcp": in_capitals})
        em = font.face.upem
        placed = list(zip(buffer.glyph_infos, buffer.glyph_positions, strict=True))
        ends = dict(pairwise([*sorted({info.cluster for info, _ in placed}), len(text)]))
        clusters = []
        ascent = descent = 0.0
        for start, group in groupby(placed, lambda each: each[0].cluster):
            glyphs = []
            for info, at in group:
                advance = at.x_advance and at.x_advance / em + tracking
                glyphs.append(
                    ShapedGlyph(info.codepoint, advance, at.x_offset / em, at.y_offset / em)
                )
                if ink := font.get_glyph_extents(info.codepoint):
                    top = at.y_offset + ink.y_bearing
                    ascent, descent = max(ascent, top / em), max(descent, -(top + ink.height) / em)
            spelt = text[start : ends[start]]
            if is_reversed:
                # Viewers turn such text round letter by letter, so each letter gets a glyph.
                blank = (ShapedGlyph(font.get_nominal_glyph(ord(" ")) or 0, 0.0, 0.0, 0.0),)
                clusters.append(Cluster(spelt[-1], tuple(glyphs)))
                clusters += [Cluster(letter, blank) for letter in spelt[-2::-1]]
            else:
                clusters.append(Cluster(spelt, tuple(glyphs)))
        width = sum(glyph.advance for cluster in clusters for glyph in cluster.glyphs)
        return Shaped(typeface, tuple(map(self._shared, clusters)), width, ascent, descent)


def _breakable(piece: Piece) -> Iterator[Piece]:
    """Split code into its words, with gaps between them."""
    if isinstance(piece, Span) or piece.drawings or not piece.style.font.is_monospaced:
        yield piece
        return
    starts = [at for at, glyph in enumerate(piece.glyphs) if at and glyph.follows_space]
    words = [piece.glyphs[start:end] for start, end in pairwise([0, *starts, None])]
    for before, word in pairwise(words):
        yield replace(piece, glyphs=before, left=before[0].left, right=before[-1].right)
        yield replace(piece, kind=Kind.GAP, glyphs=(), left=before[-1].right, right=word[0].left)
    yield replace(piece, glyphs=words[-1], left=words[-1][0].left) if starts else piece


def _stand_in(piece: Piece) -> str:
    """What a piece is to the rules for line breaks and direction."""
    if isinstance(piece, Span):
        return _CONTROL.sub(" ", piece.text)
    return _STAND_INS[piece.kind]
