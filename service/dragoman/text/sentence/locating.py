"""Finds a sentence's stand-ins again in the model's output."""

import re
from collections.abc import Iterator, Sequence

import regex

from dragoman.text.core.marked import Kind
from dragoman.text.core.words import Range
from dragoman.text.glossary import find_written
from dragoman.text.sentence.masking import Masked, StandIn

# Other scripts write particles and articles onto a Latin name: "X1은", "וX1".
_LATIN_OR_DIGIT = regex.compile(r"[\p{Latin}\d]")
_DIGIT_AND_POINT = re.compile(r"\d[.,]")
_ANY_STAND_IN = re.compile(r"(?<![A-Za-z\d])Z?X\d+Q?|\[\d+\]")


def locate(stand_ins: Sequence[StandIn], output: str, language: str) -> list[Range | None]:
    """Where each stand-in came back. None if it is missing, repeated or out of order."""
    found: list[Range | None] = [None] * len(stand_ins)
    # Longest first, since one name may be part of another.
    for expected in sorted(dict.fromkeys(s.expected for s in stand_ins), key=len, reverse=True):
        indices = [n for n, stand_in in enumerate(stand_ins) if stand_in.expected == expected]
        places = list(_occurrences(stand_ins[indices[0]], output, language))
        for start, end in places:
            output = output[:start] + " " * (end - start) + output[end:]
        if len(places) == len(indices):
            for index, place in zip(indices, places, strict=True):
                found[index] = place
    ordered = [index for index, s in enumerate(stand_ins) if s.span.ordered and found[index]]
    sequence = [where for index in ordered if (where := found[index])]
    if sequence != sorted(sequence):
        for index in ordered:
            found[index] = None
    return found


def _occurrences(stand_in: StandIn, output: str, language: str) -> Iterator[Range]:
    """Where a stand-in is a whole word. A term may be inflected, and a name may take an ending."""
    expected = stand_in.expected
    if stand_in.restored is None:
        yield from find_written(expected, output, language)
        return
    if (sample := stand_in.span.sample) and expected != stand_in.shown:
        traces = sample.trace.finditer(output)
        yield from (Range(*trace.span()) for trace in traces if trace["count"] == expected)
        return
    start = output.find(expected)
    while start >= 0:
        end = start + len(expected)
        after = output[end : end + 2]
        runs_left = expected[0].isalnum() and _LATIN_OR_DIGIT.match(output[start - 1 : start])
        is_person = expected.istitle() and expected[-1].isalpha()  # "Long" is not in "Longo"
        if stand_in.span.kind is Kind.NAME and not stand_in.hidden and not is_person:
            runs_right = expected[-1].isdigit() and after[:1].isdigit()
        else:
            runs_right = expected[-1].isalnum() and bool(
                _LATIN_OR_DIGIT.match(after.removeprefix("s"))
            )
        # 27 is not in 1.27 or 27,000.
        in_a_number = expected.isdigit() and (
            _DIGIT_AND_POINT.fullmatch(output[max(start - 2, 0) : start])
            or _DIGIT_AND_POINT.fullmatch(after[::-1])
        )
        if not (runs_left or runs_right or in_a_number):
            yield Range(start, end)
        start = output.find(expected, end)


def has_stray_stand_in(masked: Masked, prose_of_output: str) -> bool:
    """Whether the model made up a stand-in, such as X3 after X1 and X2."""
    if not any(stand_in.hidden for stand_in in masked.stand_ins):
        return False
    return any(name not in masked.prose for name in _ANY_STAND_IN.findall(prose_of_output))
