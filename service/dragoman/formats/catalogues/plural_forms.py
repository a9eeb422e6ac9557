"""Makes a source text for each plural form of the target language.

A model that is shown "%d files" cannot know which form is wanted. So each form is translated with
a number of its own where the count stands: "1 file", "32 files" and "27 files" for Russian.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from difflib import SequenceMatcher

from dragoman.common.plurals import (
    CATEGORIES,
    plural_categories,
    plural_category,
    sample_number,
    whole_numbers,
)
from dragoman.formats.catalogues.catalogue import split_at
from dragoman.formats.splicing import spell
from dragoman.text.core.content import Content, Mark, Role, markup
from dragoman.text.core.placeholders import INTEGER_CONVERSIONS, PRINTF

_USUAL_COUNT = 27

_PLACEHOLDER = re.compile(rf"{PRINTF}|\{{\{{[^{{}}]++\}}\}}|[%$]?\{{[^{{}}]*+\}}")
_COUNT_NAME = re.compile(r"\W++(?:n|\w*?(?:count|num|total|amount|quantity)\w*+)\b", re.IGNORECASE)
_MOST_WORDS = 200  # that are compared, which takes quadratic time
_ONE = re.compile(r"(?<!\S)(?:1|[Oo]ne)(?= [a-z])")
_TAG = re.compile(r"<[^<>]*+>")
_WORD = re.compile(rf"{_PLACEHOLDER.pattern}|\w++")


class PluralMessage:
    """A message's forms in the source language, by CLDR category. One of them is "other"."""

    def __init__(self, forms: Mapping[str, Content], language: str, count: str | None) -> None:
        self._forms = forms
        self._language = language
        self._count = count  # the placeholder, as the message spells it

    def for_language(self, target: str) -> dict[str, Content]:
        """A source text for each of the target's categories, and for the source's own."""
        wanted = plural_categories(target)
        return {
            category: self._for_category(category, target if category in wanted else None)
            for category in CATEGORIES
            if category in wanted or category in self._forms
        }

    def for_numbers(self, numbers: Sequence[int]) -> Content:
        """The source text for the form that these whole numbers take, the best to show first.

        Russian's "one" is also the form of 21, so "One file" will not do for it: "%d files" must.
        """
        if list(numbers[:2]) == [1, _USUAL_COUNT]:  # the language has no singular
            numbers = numbers[1:]
        if sorted(numbers) == [0, 1] and "zero" not in self._forms:
            return self._showing(self._with_count(self._form_of(1)), "1")
        with_count = (n for n in numbers if n and self._has_count(self._form_of(n)))
        number = next(with_count, numbers[0] if numbers else _USUAL_COUNT)
        return self._showing(self._form_of(number), str(number))

    def _for_category(self, category: str, target: str | None) -> Content:
        if target is None:  # kept because the source has it
            number = {"zero": 0, "one": 1}.get(category, _USUAL_COUNT)
            return self._showing(self._forms[category], str(number))
        numbers = whole_numbers(target, category)
        if not numbers:  # a form for fractions or for millions
            return self._showing(self._forms["other"], sample_number(target, category))
        if numbers == (0,) and "zero" in self._forms:
            return self._showing(self._forms["zero"], "0")
        return self.for_numbers(numbers)

    def _form_of(self, number: int) -> Content:
        return self._forms.get(plural_category(self._language, number), self._forms["other"])

    def _with_count(self, singular: Content) -> Content:
        """French uses its singular for 0 too, so "One file" becomes "%d file"."""
        count = self._count
        if count is None or self._has_count(singular) or len(_ONE.findall(spell(singular))) != 1:
            return singular
        return [_ONE.sub(lambda _: count, n) if isinstance(n, str) else n for n in singular]

    def _has_count(self, content: Content) -> bool:
        return self._count is not None and self._count in spell(content)

    def _showing(self, content: Content, number: str) -> Content:
        if self._count is None:
            return content
        count = replace(markup(Role.OBJECT, self._count), label=self._count, sample=number)
        # The count may be a mark already, as in `<xliff:g>`.
        nodes = [
            replace(node, sample=number)
            if isinstance(node, Mark) and node.label == self._count
            else node
            for node in content
        ]
        return split_at(nodes, count)


def find_count(singular: str, plural: str) -> str | None:
    """The placeholder that holds the count, in formats that do not say which it is."""
    words = _WORD.findall(_TAG.sub(" ", plural))
    singular_words = _WORD.findall(_TAG.sub(" ", singular))
    places = {word: at for at, word in enumerate(words) if _PLACEHOLDER.fullmatch(word)}
    places.pop("%%", None)
    changes = SequenceMatcher(None, singular_words[:_MOST_WORDS], words[:_MOST_WORDS]).get_opcodes()
    changed = [start for kind, _, _, start, _ in changes if kind != "equal"]

    def distance(placeholder: str) -> int:
        """In words, to the next one that the singular has otherwise."""
        ahead = (start - places[placeholder] for start in changed)
        return min((each for each in ahead if each >= 0), default=_MOST_WORDS)

    numeric = [each for each in places if _looks_numeric(each)]
    # "%s unread topics": a noun that is inflected just behind it shows what a placeholder is.
    inflecting = [each for each in places if distance(each) <= 2]
    return min(numeric or inflecting, key=distance, default=None)


def _looks_numeric(placeholder: str) -> bool:
    is_integer = placeholder[0] == "%" and placeholder[-1] in INTEGER_CONVERSIONS
    return is_integer or bool(_COUNT_NAME.match(placeholder))
