"""Fills a paragraph's frames with lines, and a stack with its frames, at a given size."""

from array import array
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from dragoman.formats.pdf.content.page import ASCENT, DESCENT
from dragoman.formats.pdf.paragraph import Align, Frame, Stack
from dragoman.formats.pdf.setting.shaping import Shaped, Word

_SQUEEZE = 0.2  # of its width, which a space in justified text may give up
_MOST_WIDENING = 0.8  # ems that the space between paragraphs may gain
_CLEARANCE = 0.3  # ems under a picture
_FORMULA = (0.86, 0.32)  # ems that a fraction or a power takes above and below the baseline
_TOLERANCE = 0.05  # points


class Fit(NamedTuple):
    scale: float  # of the type
    leading: float  # the distance between lines, relative to the type


@dataclass(frozen=True, slots=True)
class Measure:
    """All that fitting needs to know of a paragraph's words, in points."""

    widths: "array[float]"
    spaces: "array[float]"
    ascent: float
    descent: float
    least_pitch: float  # that its script is comfortable with

    @classmethod
    def of(cls, words: Sequence[Word], size: float, least_pitch: float) -> "Measure":
        ascent, descent = 0.9 * ASCENT * size, 0.9 * DESCENT * size
        for shaped, style, _, _ in (fragment for word in words for fragment in word.fragments):
            if isinstance(shaped, Shaped):
                em = style.size * shaped.typeface.size
                ascent, descent = max(ascent, shaped.ascent * em), max(descent, shaped.descent * em)
            elif any(abs(glyph.y - shaped.y) > 0.3 * size for glyph in shaped.glyphs[1:]):
                ascent, descent = max(ascent, _FORMULA[0] * size), max(descent, _FORMULA[1] * size)
        widths = array("f", (word.width for word in words))
        spaces = array("f", (word.space.width if word.space else 0.0 for word in words))
        return cls(widths, spaces, ascent, descent, least_pitch * size)

    def pitch(self, frame: Frame, fit: Fit) -> float:
        wanted = max(frame.pitch, self.least_pitch) * fit.leading
        return max(wanted, self.ascent + self.descent) * fit.scale


class SetLine(NamedTuple):
    words: range
    left: float  # the edges between which it is aligned
    right: float


class SetFrame(NamedTuple):
    lines: list[SetLine]
    fit: Fit
    pitch: float
    ascent: float
    descent: float

    @property
    def depth(self) -> float:
        """From its first baseline to its last."""
        return self.pitch * max(len(self.lines) - 1, 0)


def fill_frames(frames: Sequence[Frame], measure: Measure, fit: Fit) -> list[SetFrame] | None:
    """Each frame gets the share of the lines that it had. None if a word is wider than its line."""
    filled: list[SetFrame] = []
    start = 0
    for index, frame in enumerate(frames):
        lines = list(_lines(frame, measure, fit, start))
        if frames[index + 1 :]:
            share = len(frame.lines) / sum(len(each.lines) for each in frames[index:])
            lines = lines[: max(round(share * len(lines)), 1)]
        if any(not line.words for line in lines):
            return None
        start = lines[-1].words.stop if lines else start
        reach = (measure.ascent * fit.scale, measure.descent * fit.scale)
        filled.append(SetFrame(lines, fit, measure.pitch(frame, fit), *reach))
    return filled


def _lines(frame: Frame, measure: Measure, fit: Fit, start: int) -> Iterator[SetLine]:
    widths, spaces, pitch = measure.widths, measure.spaces, measure.pitch(frame, fit)
    squeeze = 1 - _SQUEEZE * (frame.align is Align.JUSTIFY)
    number = 0
    while start < len(widths):
        left, right = _edges(frame, number, frame.baseline - number * pitch, fit.scale)
        free, end = (right - left + _TOLERANCE) / fit.scale, start
        while end < len(widths) and widths[end] <= free:
            free -= widths[end] + spaces[end] * squeeze
            end += 1
        yield SetLine(range(start, end), left, right)
        if end == start:
            return
        start, number = end, number + 1


def _edges(frame: Frame, number: int, baseline: float, scale: float) -> tuple[float, float]:
    left, right = frame.left, frame.right
    indent = max(frame.indent if number == 0 else -frame.indent, 0.0)
    left, right = (left, right - indent) if frame.is_right_to_left else (left + indent, right)
    top, bottom = baseline + ASCENT * frame.size * scale, baseline - DESCENT * frame.size * scale
    for cutout in frame.cutouts:
        if cutout.bottom - _CLEARANCE * frame.size < top and bottom < cutout.top:
            # As near as the old text came.
            beside = [
                line
                for line in frame.lines
                if cutout.bottom < line.top and line.bottom < cutout.top
            ]
            if cutout.centre > sum(line.centre for line in beside) / max(len(beside), 1):
                right = min(right, max((line.right for line in beside), default=cutout.left))
            else:
                left = max(left, min(line.left for line in beside))
    return left, right


def place_frames(stack: Stack, filled: Mapping[Frame, SetFrame]) -> list[float] | None:
    """Each frame's first baseline; None if they do not fit.

    The frames follow each other at their old distances. If they are shorter than they were, the
    space between paragraphs takes up some of the difference.
    """
    frames = [filled[frame] for frame in stack.frames]
    first, last = stack.frames[0], stack.frames[-1]
    steps, is_open = [], []  # from each first baseline to the next
    for (old_upper, upper), (old_lower, lower) in pairwise(zip(stack.frames, frames, strict=True)):
        old = _last_baseline(old_upper) - old_lower.baseline
        is_spaced = old > 1.15 * max(old_upper.pitch, old_lower.pitch)
        is_open.append(is_spaced and not (old_upper.marker and old_lower.marker))
        gap = old * max(upper.fit.scale * upper.fit.leading, lower.fit.scale * lower.fit.leading)
        steps.append(upper.depth + max(gap, upper.descent + lower.ascent))
    height = sum(steps) + frames[-1].depth
    spare = first.baseline - _last_baseline(last) - height
    highest = first.baseline if first.cutouts else stack.ceiling - frames[0].ascent
    lowest = stack.floor + frames[-1].descent + height
    if lowest > highest + _TOLERANCE:
        return None
    start = first.baseline - spare / 2 * (stack.is_centred and not first.cutouts)
    baselines = [min(max(start, lowest), highest)]
    slack = max(baselines[0] - lowest, 0.0)
    spare = 0.0 if stack.is_centred else max(min(spare, slack), 0.0)
    for step, widens, frame in zip(steps, is_open, stack.frames[1:], strict=True):
        # A last line that stands apart may be the heading of what is below.
        most = spare if frame is last and len(last.lines) == 1 else _MOST_WIDENING * frame.size
        extra = min(spare / sum(is_open[len(baselines) - 1 :]), most) if widens else 0.0
        if frame.marker and frame.marker.drawings:  # a drawn bullet moves only if it has to
            extra = min(max(baselines[-1] - step - frame.baseline, 0.0), slack)
        baselines.append(baselines[-1] - step - extra)
        spare, slack = max(spare - extra, 0.0), slack - extra
    return baselines


def _last_baseline(frame: Frame) -> float:
    return frame.box.bottom + DESCENT * frame.size
