"""The numerus forms that Qt gives a language, and a source text for each."""

import re
from collections.abc import Sequence

from dragoman.common.languages import ENGLISH
from dragoman.formats.catalogues.plural_forms import PluralMessage
from dragoman.formats.catalogues.po_header import cldr_plural_forms, stated_plural_forms
from dragoman.formats.splicing import spell
from dragoman.text.core.content import Content

# Qt's rules are built into `lrelease`. These differ from CLDR's; a test compares the rest.
_OWN_RULES = {
    "fa hu tr vi": "nplurals=1; plural=0",
    "am bn gu he hi km kn lo pa pt-PT si zu": "nplurals=2; plural=n!=1",
    "fil tl": "nplurals=2; plural=n>1",
    "ga mi": "nplurals=3; plural=n==1 ? 0 : n==2 ? 1 : 2",
    "lv": "nplurals=3; plural=n%10==1 && n%100!=11 ? 0 : n!=0 ? 1 : 2",
    "mk": "nplurals=3; plural=n%100==1 ? 0 : n%100==2 ? 1 : 2",
    "mt": "nplurals=4; plural=n==1 ? 0 : n==0 ? 1 : n%100==0 || n%100>19 ? 3 : n%100<11 ? 1 : 2",
    "cy": "nplurals=5; plural=n==0 ? 0 : n==1 ? 1 : n<6 ? 2 : n==6 ? 3 : 4",
}
_RULES = {code: rule for codes, rule in _OWN_RULES.items() for code in codes.split()}
_COUNT = re.compile(r"%L?n")
_ENDING = re.compile(r"(?<=[^\W\d_])\((e?[sn]|e|ies)\)")  # "%n file(s)"
_Y_ENDING = re.compile(r"(?<=[b-df-hj-np-tv-z])y\((?:ie)?s\)")  # "%n entry(s)"


def _in_plural(text: str) -> str:
    return _ENDING.sub(r"\1", _Y_ENDING.sub("ies", text))


def numerus_numbers(tag: str) -> Sequence[Sequence[int]]:
    """For each form, the counts below 200 that take it."""
    rule = _RULES.get(tag) or _RULES.get(tag.partition("-")[0], "")
    return (stated_plural_forms(rule) or cldr_plural_forms(tag)).numbers


def numerus_sources(singular: Content, plural: Content, tag: str) -> list[Content]:
    forms = {
        "one": [_ENDING.sub("", each) if isinstance(each, str) else each for each in singular],
        "other": [_in_plural(each) if isinstance(each, str) else each for each in plural],
    }
    count = _COUNT.search(spell(plural))
    message = PluralMessage(forms, ENGLISH, count[0] if count else None)
    return [message.for_numbers(numbers) for numbers in numerus_numbers(tag)]
