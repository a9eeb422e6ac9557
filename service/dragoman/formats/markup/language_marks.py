"""Decides whether text that is marked as another language is kept.

A mark can be wrong. A page's template may name its language, and an office program names that of
the keyboard. So marks are checked against the words; docs/measurements.md has the figures.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Collection
from dataclasses import dataclass, field

from dragoman.common.languages import CHINESE, TRADITIONAL_CHINESE, normalise_code
from dragoman.common.pairs import Pair
from dragoman.formats.reading_budget import spend
from dragoman.formats.text_document import TextDocument
from dragoman.text.options import KeptLanguages, TextOptions

_TAG = re.compile(r"(?!und\b|mul\b)[a-z]{2,3}(?:[-_][a-z\d]{1,8}){0,8}", re.IGNORECASE)
_NOT_A_LANGUAGE = "zxx"
# The odds of the marked language against the source that the words must give.
_FOR_MARKUP, _FOR_A_PHRASE, _FOR_A_PARAGRAPH, _AFTER_MISTAKES = 1 / 3, 1, 3, 100


@dataclass(slots=True)
class LanguageMarks:
    """The marks of one document."""

    languages: Pair
    kept: KeptLanguages
    wrong: Collection[str] = ()  # languages whose marks stand on text in the source language
    believed: set[str] = field(default_factory=set)
    texts: defaultdict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    _credit: dict[str, int] = field(default_factory=dict)  # characters marked well, less others
    _verdicts: dict[tuple[str, str], bool] = field(default_factory=dict)

    def foreign(self, tag: str) -> str | None:
        """A tag's language if that is kept, and otherwise empty. None if it names no language."""
        source, target = map(_language, self.languages)
        if not source or self.kept == "none" or not _TAG.fullmatch(tag):
            return None
        language = _language(tag)
        is_translated = language == source or (language == target and self.kept == "third")
        return "" if is_translated or language in self.wrong else language

    def believes(self, language: str, text: str, *, is_phrase: bool = False) -> bool:
        """Whether to trust an office program's mark on a paragraph, or on a phrase within one."""
        if language == _NOT_A_LANGUAGE:  # which only turns the spelling check off
            return False
        if (language, text) not in self._verdicts:
            needed = _FOR_A_PHRASE if is_phrase else _FOR_A_PARAGRAPH
            credit = self._credit.get(language, 0)
            needed = _AFTER_MISTAKES if credit < 0 else needed
            verdict = self._verdicts[language, text] = self.odds(language, text) > needed
            self._credit[language] = credit + (len(text) if verdict else -len(text))
            self.believed |= {language} if verdict else set()
        return self._verdicts[language, text]

    def odds(self, language: str, text: str) -> float:
        from dragoman.text.detection import language_odds

        spend(4)
        return language_odds(text, language, _language(self.languages[0]))


def read_with_marks(
    read: Callable[[LanguageMarks], TextDocument], options: TextOptions, languages: Pair
) -> TextDocument:
    """Reads markup, and reads it again if most of its text has proved to be marked wrongly."""
    document = read(marks := LanguageMarks(languages, options.kept_languages))
    if not marks.texts:
        return document
    language, text = max(
        ((language, " ".join(texts)) for language, texts in marks.texts.items()),
        key=lambda marked: len(marked[1]),
    )
    nodes = (node for unit in document.units for node in unit.content)
    others = sum(len(node) for node in nodes if isinstance(node, str))
    if len(text) <= others or marks.odds(language, text) > _FOR_MARKUP:
        return document
    del document
    return read(LanguageMarks(languages, options.kept_languages, wrong=[language]))


def _language(tag: str) -> str:
    return CHINESE if (code := normalise_code(tag)) == TRADITIONAL_CHINESE else code
