"""The Unicode bidirectional algorithm (UAX #9), for text without explicit embeddings."""

import unicodedata
from collections.abc import Sequence
from itertools import groupby

import regex

_RIGHT_TO_LEFT = regex.compile(r"[\p{Bidi_Class=R}\p{Bidi_Class=AL}]")
_REORDERED = regex.compile(r"[\p{Bidi_Class=R}\p{Bidi_Class=AL}\p{Bidi_Class=AN}]")
_LEFT_TO_RIGHT = regex.compile(r"\p{Bidi_Class=L}")
_SETTLED = ("L", "R", "AL", "EN", "AN", "ES", "ET", "CS", "NSM")  # any other class is neutral
_BRACKETS = dict(zip("([{（［｛「『【〈《", ")]}）］｝」』】〉》", strict=True))
_MOST_OPEN_BRACKETS = 63


def has_right_to_left(text: str) -> bool:
    return not text.isascii() and _RIGHT_TO_LEFT.search(text) is not None


def is_right_to_left(text: str) -> bool:
    """Whether most of its letters are."""
    if not has_right_to_left(text):
        return False
    return len(_RIGHT_TO_LEFT.findall(text)) > len(_LEFT_TO_RIGHT.findall(text))


def levels(text: str, base: int) -> list[int]:
    """Each character's level, which is odd where text runs from right to left."""
    if not base and (text.isascii() or not _REORDERED.search(text)):
        return [0] * len(text)
    edge = "R" if base else "L"
    classes = [kind if (kind := unicodedata.bidirectional(c)) in _SETTLED else "ON" for c in text]
    _resolve_weak(classes, edge)
    _resolve_brackets(text, classes, edge)
    for start, end in _runs(classes, "ON"):  # N1 and N2
        before = _direction(classes[start - 1]) if start else edge
        after = _direction(classes[end]) if end < len(classes) else edge
        classes[start:end] = [before if before == after else edge] * (end - start)
    raised = {"L": 2, "R": 1} if base else {"L": 0, "R": 1}  # I1 and I2
    return [raised.get(kind, 2) for kind in classes]


def visual_order(of_line: Sequence[int]) -> list[int]:
    """The indices of a line's items from left to right, given their levels (L2)."""
    order = list(range(len(of_line)))
    for level in range(max(of_line, default=0), 0, -1):
        groups = groupby(order, lambda index: of_line[index] >= level)  # noqa: B023
        order = [i for is_raised, group in groups for i in list(group)[:: -1 if is_raised else 1]]
    return order


def logical_order(glyphs: Sequence[str], is_reversed: bool) -> list[int]:
    """The order in which to read a line's glyphs, which are given from left to right.

    Reordering is nearly its own inverse: the line is read backwards, then reordered as if typed so.
    """
    indices = list(range(len(glyphs)))[:: -1 if is_reversed else 1]
    text = "".join(glyphs[index][:1] or "\u0300" for index in indices)
    order = visual_order(levels(text, int(is_reversed)))
    return [indices[index] for index in order[:: -1 if is_reversed else 1]]


def _resolve_weak(classes: list[str], edge: str) -> None:
    strong = previous = edge
    for index, kind in enumerate(classes):  # W1 to W3
        previous = kind = previous if kind == "NSM" else kind
        strong = kind if kind in ("L", "R", "AL") else strong
        classes[index] = "AN" if (kind, strong) == ("EN", "AL") else "R" if kind == "AL" else kind
    for index in range(1, len(classes) - 1):  # W4
        before, kind, after = classes[index - 1 : index + 2]
        if before == after and (before, kind) in (("EN", "ES"), ("EN", "CS"), ("AN", "CS")):
            classes[index] = before
    for start, end in _runs(classes, "ET"):  # W5
        if "EN" in classes[max(start - 1, 0) : end + 1]:
            classes[start:end] = ["EN"] * (end - start)
    strong = edge
    for index, kind in enumerate(classes):  # W6 and W7
        strong = kind if kind in ("L", "R") else strong
        if kind in ("ES", "ET", "CS") or (kind, strong) == ("EN", "L"):
            classes[index] = "L" if kind == "EN" else "ON"


def _resolve_brackets(text: str, classes: list[str], edge: str) -> None:
    """Gives both brackets of a pair one direction (N0)."""
    opened: list[int] = []
    pairs = []
    for index, character in enumerate(text):
        if character in _BRACKETS and len(opened) < _MOST_OPEN_BRACKETS:
            opened.append(index)
        elif depths := [d for d, start in enumerate(opened) if _BRACKETS[text[start]] == character]:
            pairs.append((opened[depths[-1]], index))
            del opened[depths[-1] :]
    for start, end in sorted(pairs):
        within = {_direction(kind) for kind in classes[start:end] if kind != "ON"}
        earlier = (_direction(classes[i]) for i in range(start - 1, -1, -1) if classes[i] != "ON")
        if within:
            classes[start] = classes[end] = edge if edge in within else next(earlier, edge)


def _direction(kind: str) -> str:
    return "L" if kind == "L" else "R"


def _runs(classes: Sequence[str], kind: str) -> list[tuple[int, int]]:
    groups = groupby(range(len(classes)), lambda index: classes[index] == kind)
    runs = [list(group) for is_kind, group in groups if is_kind]
    return [(run[0], run[-1] + 1) for run in runs]
