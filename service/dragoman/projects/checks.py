"""Checks a person's translation against its source, without a model."""

import re
from collections import Counter
from collections.abc import Iterator

from dragoman.common.languages import language_name
from dragoman.common.pairs import Pair
from dragoman.formats.document import Unit
from dragoman.text.core.content import Content, Role, marks_of, text_of
from dragoman.text.core.marked import overwrite
from dragoman.text.core.placeholders import ICU_CHOICE
from dragoman.text.languages.numbers import changed_amounts
from dragoman.text.prepare.patterns import find_placeholders, find_syntaxes
from dragoman.text.results import TextWarning
from dragoman.translating.pairing.sketch import plain

_POSITION = re.compile(r"(?<=^%)\d+\$")
_IS_POSITIONAL = re.compile(r"%[^(<{]+|\{\}")
_PLURAL_FORM = re.compile(r"[._[](?:zero|one|two|few|many|other|\d)\]?\Z")
_WORD = re.compile(r"(?<![^\s(\"“‘])[^\W\d_]+(?:['’][^\W\d_]+)?(?=[\s,.:;!?)\"'”’…]|\Z)")


def placeholders(content: Content) -> Counter[str]:
    """Count what a program fills in. One that has a name counts once, however often it comes."""
    text = "".join(n if isinstance(n, str) else n.label * (n.role is Role.OBJECT) for n in content)
    found: Counter[str] = Counter()
    for each in set(spelt := list(find_placeholders(text))):
        choice = ICU_CHOICE.match(each)
        name = "".join((choice[0].partition(",")[0] + "}" if choice else each).split())
        is_repeated = _IS_POSITIONAL.fullmatch(name) and not _POSITION.search(name)
        found[_POSITION.sub("", name)] += spelt.count(each) if is_repeated else 1
    return found


def plural_stem(key: str) -> str | None:
    """The key of the message of which this one may be a plural form."""
    return key[: form.start()] if (form := _PLURAL_FORM.search(key)) else None


def check_placeholders(unit: Unit, translation: Content) -> Iterator[TextWarning]:
    """A plural form may spell its count out, or name it where its source does not."""
    source = unit.content if unit.key is not None else [text_of(unit.content)]
    wanted = placeholders(source)
    found = placeholders(translation if unit.key is not None else [text_of(translation)])
    missing, extra = wanted - found, found - wanted
    if unit.key is None:  # in prose, "[1]" and "$5" are no placeholders
        missing, extra = (Counter(e for e in side if e[0] in "{%") for side in (missing, extra))
    if plural_stem(unit.key or "") and (missing + extra).total() == 1:
        counts = placeholders([mark for mark in marks_of(source) if mark.sample])
        if missing == counts or (extra and not counts):
            return
    faults = [
        f"{how} {', '.join(sorted(e))}" for how, e in (("lacks", missing), ("adds", extra)) if e
    ]
    if faults:
        yield TextWarning("placeholder_changed", f"the translation {' and '.join(faults)}")


def check_numbers(unit: Unit, translation: Content, languages: Pair) -> Iterator[TextWarning]:
    if changed_amounts(_prose(unit.content), _prose(translation), *languages):
        yield TextWarning("number_changed", "the translation's numbers differ from the source's")


def check_language(unit: Unit, translation: Content, languages: Pair) -> Iterator[TextWarning]:
    if is_left_untranslated(unit, translation, languages):
        message = f"“{plain(translation)}” is still in {language_name(languages[0])}"
        yield TextWarning("not_translated", message)


def is_left_untranslated(unit: Unit, translation: Content, languages: Pair) -> bool:
    return plain(translation) == plain(unit.content) and not may_be_a_name(unit, languages)


def may_be_a_name(unit: Unit, languages: Pair) -> bool:
    """Whether a passage may well read the same in both languages.

    That is so of one word, of words that mostly begin with capitals, and of what the detector takes
    for the target language as readily.
    """
    from dragoman.text.detection import language_odds

    words = _WORD.findall(_prose(unit.content))
    is_caseless = any(word.upper() == word.lower() for word in words)
    if not is_caseless and (len(words) < 2 or 2 * sum(map(str.islower, words)) < len(words)):
        return True
    return 0 < language_odds(" ".join(words), *languages) <= 1


def _prose(content: Content) -> str:
    text = plain(content)
    spans = ((span.start, span.end) for span in find_syntaxes(text))
    return text if ICU_CHOICE.search(text) else overwrite(text, spans, " ")
