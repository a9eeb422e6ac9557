"""Fits each paragraph: into free space, then with tighter lines, then with smaller type."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping, Sequence

from dragoman.common.turns import checkpoint
from dragoman.formats.pdf.paragraph import Frame, Paragraph, Stack
from dragoman.formats.pdf.setting.line_filling import (
    Fit,
    Measure,
    SetFrame,
    fill_frames,
    place_frames,
)

SMALLEST_SCALE = 0.7  # below which type gets a warning
_TIGHTEST = 0.92
STEPS = (
    Fit(1.0, 1.0),
    Fit(1.0, 0.96),
    *(Fit(percent / 100, _TIGHTEST) for percent in range(100, 50, -2)),
    *(Fit(0.5 * 0.9**power, _TIGHTEST) for power in range(50)),
)
_LAST = len(STEPS) - 1
# The share of a style's text for which all the rest shrinks too, plus as much as that shrinks.
_LEAST_SHARE = 0.15


def style_key(paragraph: Paragraph) -> Hashable:
    """Paragraphs with the same key should be of one size. Each page's cells have their own."""
    style, frame = paragraph.style, paragraph.frames[0]
    return style.font, style.size, style.paint.fill, frame.is_cell and frame.page


class Fitter:
    def __init__(self, stacks: Sequence[Stack], measures: Mapping[Paragraph, Measure]) -> None:
        """`measures` has every paragraph of the stacks."""
        self._stacks = stacks
        self._measures = measures
        self.owners = {frame: each for each in measures for frame in each.frames}
        self._steps = dict.fromkeys(measures, 0)

    def fit(self) -> None:
        for stack in self._stacks:
            checkpoint()
            least = bisect_left(range(_LAST), True, key=lambda step: self._fits(stack, step))
            for frame in stack.frames:
                self._shrink(self.owners[frame], least)
        self._even_out()
        # Smaller type nearly always fits too, but it can move a line into the next column.
        while overfull := [s for s in self._stacks if not self._fits(s) and self._can_shrink(s)]:
            checkpoint()
            for paragraph in {self.owners[frame] for stack in overfull for frame in stack.frames}:
                self._shrink(paragraph, self._steps[paragraph] + 1)

    def place(self, stack: Stack, step: int | None = None) -> list[tuple[SetFrame, float]] | None:
        """Each frame's lines and first baseline, at its paragraph's step or at the given one."""
        filled: dict[Frame, SetFrame] = {}
        for frame in stack.frames:
            paragraph = self.owners[frame]
            fit = STEPS[self._steps[paragraph] if step is None else step]
            if not (frames := fill_frames(paragraph.frames, self._measures[paragraph], fit)):
                return None
            filled[frame] = frames[paragraph.frames.index(frame)]
        baselines = place_frames(stack, filled)
        return list(zip(filled.values(), baselines, strict=True)) if baselines else None

    def _fits(self, stack: Stack, step: int | None = None) -> bool:
        return self.place(stack, step) is not None

    def _can_shrink(self, stack: Stack) -> bool:
        return any(self._steps[self.owners[frame]] < _LAST for frame in stack.frames)

    def _shrink(self, paragraph: Paragraph, step: int) -> None:
        self._steps[paragraph] = min(max(self._steps[paragraph], step), _LAST)

    def _even_out(self) -> None:
        """Sets a style at one size throughout. A few tight places get smaller by themselves."""
        styles: defaultdict[Hashable, list[Paragraph]] = defaultdict(list)
        for paragraph in self._steps:
            styles[style_key(paragraph)].append(paragraph)
        for paragraphs in styles.values():
            text: Counter[int] = Counter()
            for paragraph in paragraphs:
                if STEPS[step := self._steps[paragraph]].scale >= SMALLEST_SCALE:
                    text[step] += round(sum(self._measures[paragraph].widths))
            tighter = 0
            for step in sorted(text, reverse=True):
                tighter += text[step]
                if tighter >= (_LEAST_SHARE + 1 - STEPS[step].scale) * text.total():
                    for paragraph in paragraphs:
                        self._shrink(paragraph, step)
                    break
