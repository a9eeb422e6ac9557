"""Where a line may end: Unicode's rules (UAX #14) for prose, and a word model for Thai."""

from functools import cache
from itertools import accumulate, pairwise

import budoux
import regex


def _class(names: str) -> str:
    return "".join(rf"\p{{Line_Break={name}}}" for name in names.split())


_NO_START = _class("CL CP EX IS SY NS CJ BA HY IN GL WJ CM ZWJ") + r"\p{Pf}\u2010"
_NO_END = _class("OP GL WJ BB ZWJ") + r"\p{Pi}"
_IDEOGRAPH = _class("ID CJ NS EB EM")  # not Hangul, which is set word by word
_WIDE_ENDING = r"[\u3001\u3002\u3009-\u3011\uff01-\uff60]"
_OPPORTUNITY = regex.compile(
    rf"(?<=[^{_class('OP')}«] )(?![ {_class('CL CP EX')}»]|[:;]\s|$)"
    rf"|(?<![ {_NO_END}])(?![ {_NO_START}])(?:"
    rf"(?<=[{_IDEOGRAPH}]|{_WIDE_ENDING})(?![{_class('PO')}])"
    rf"|(?<![{_class('PR')}])(?=[{_IDEOGRAPH}]|{_WIDE_ENDING})"
    rf"|(?<=\p{{L}}{{2}}[-\u2010–/])(?=\p{{L}}{{3}})"
    rf"|(?<=[—\u200b])"
    rf"|(?<=\ufffc)(?=\ufffc)"  # code that was broken there before
    rf")"
)
_THAI = regex.compile(r"\p{Thai}{4,}")
_GRAPHEME = regex.compile(r"\X")
_LONGEST_WORD = 40  # characters; a longer one, such as an address, may break anywhere


def break_opportunities(text: str) -> list[int]:
    """The offsets at which a word begins, and last the text's length."""
    offsets = {0, len(text), *(match.start() for match in _OPPORTUNITY.finditer(text))}
    for match in _THAI.finditer(text):
        words = _thai_parser().parse(match[0])
        starts = {each.start() for each in _GRAPHEME.finditer(text, *match.span())}
        offsets |= starts.intersection(accumulate(map(len, words), initial=match.start())) - {
            match.start()
        }
    for start, end in pairwise(sorted(offsets)):
        if end - start > _LONGEST_WORD:
            inner = _GRAPHEME.finditer(text, start, end)
            offsets.update(each.start() for each in inner if each[0] != " ")
    return sorted(offsets)


@cache
def _thai_parser() -> budoux.Parser:
    return budoux.load_default_thai_parser()
