"""Checks each candidate for what it has lost or made up."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntEnum, auto
from itertools import pairwise

from dragoman.text.core.marked import Span, overwrite
from dragoman.text.core.requests import UNKNOWN, Candidate, Model
from dragoman.text.core.words import UNSPACED, WORD, Range, ends_sentence
from dragoman.text.rules import numbers
from dragoman.text.rules.casing import is_plain_language
from dragoman.text.rules.spelling import repair
from dragoman.text.sentence.masking import Masked, has_stray_stand_in, locate


class Fault(IntEnum):
    """What is wrong with a candidate, mildest first."""

    NONE = 0
    COPIED = auto()  # the source came back untranslated
    MISSPELT = auto()
    SHORT = auto()  # so short that a clause has probably been dropped
    NUMBER = auto()
    LOOP = auto()
    CUT_OFF = auto()
    SPAN = auto()


@dataclass(frozen=True)
class Draft:
    """A candidate with its spelling repaired, and the verdict on it."""

    masked: Masked
    candidate: Candidate
    text: str
    places: Sequence[Range | None]  # of each stand-in
    fault: Fault

    @property
    def lost(self) -> list[Span]:
        pairs = zip(self.masked.stand_ins, self.places, strict=True)
        return [stand_in.span for stand_in, place in pairs if not place]


# The length of a text relative to its English version, where that is known to differ.
_WORDINESS = {
    "de": 1.15,
    "fr": 1.15,
    "ro": 1.1,
    "es": 1.05,
    "it": 1.1,
    "ar": 0.8,
    "he": 0.7,
    "ko": 0.5,
}
_LETTERS_PER_IDEOGRAPH = 3
_LONG_ENOUGH_TO_JUDGE = 30  # characters
_LONG = 120
_FEW_WORDS = 3
_HALF_SAID = 0.4  # of the source's length: with less, a loop began before the translation ended
_PRONOUN = 4  # letters

# What may part two clauses. A model that drops one of them drops this too.
_CLAUSE_END = re.compile(r"[.!?;:,][\"”“»']? (?=\S)| [-–—]++ ")
_SENTENCE_END = re.compile(r"(?<=[^\W\d]{3})[.!?][\"”“»']? (?=\S)")
_STUTTER = re.compile(r"(\D{1,8}?)\1{4}")


def judge(masked: Masked, candidate: Candidate, model: Model) -> Draft:
    text = repair(candidate.text, masked.text, model.target)
    places = locate(masked.stand_ins, text) if masked.stand_ins else []
    return Draft(masked, candidate, text, places, _fault(masked, candidate, text, places, model))


def before_loop(draft: Draft, model: Model) -> Draft | None:
    """Cuts a short source's looping translation at its first repeated word."""
    if len(WORD.findall(draft.masked.text)) > _FEW_WORDS:
        return None
    seen: set[str] = set()
    end = 0
    for word in WORD.finditer(draft.text):
        if word[0].lower() in seen:
            once = replace(draft.candidate, text=draft.text[:end], finished=True)
            is_whole = _ratio(draft.masked.text, once.text, model) >= _HALF_SAID
            return judge(draft.masked, once, model) if is_whole else None
        seen.add(word[0].lower())
        end = word.end()
    return None


def _fault(
    masked: Masked, candidate: Candidate, text: str, places: Sequence[Range | None], model: Model
) -> Fault:
    prose = overwrite(text, sorted(filter(None, places)), " ")
    if not candidate.finished or _stops_early(masked.text, text, model):
        return Fault.CUT_OFF
    if None in places or has_stray_stand_in(masked, prose):
        return Fault.SPAN
    if _loops(masked.text, text, model):
        return Fault.LOOP
    if numbers.lost_numbers(masked.prose, prose, model.target.language):
        return Fault.NUMBER
    if numbers.changes_currency(masked.prose, prose):
        return Fault.NUMBER
    if not WORD.search(prose) or _is_short(masked.text, text, model):
        return Fault.SHORT
    if UNKNOWN in text:
        return Fault.MISSPELT
    if _is_copy(masked.text, text) and is_plain_language(masked.prose, model.source):
        return Fault.COPIED
    return Fault.NONE


def _length(text: str, language: str) -> float:
    ideographs = 0 if text.isascii() else len(UNSPACED.findall(text))
    return (len(text) + (_LETTERS_PER_IDEOGRAPH - 1) * ideographs) / _WORDINESS.get(language, 1.0)


def _loops(source: str, output: str, model: Model) -> bool:
    if _ratio(source, output, model) > 1.8 + 20 / len(source):
        return True
    words, source_words = WORD.findall(output.lower()), WORD.findall(source.lower())
    doubles_count = len(source_words) <= _FEW_WORDS and not _is_reflexive(words, source_words)
    repeats = _repeats(words, doubles_count=doubles_count)
    if repeats and repeats > _repeats(source_words, doubles_count=True):
        return True
    return bool(_STUTTER.search(output)) and not _STUTTER.search(source)


def _is_reflexive(words: Sequence[str], source_words: Sequence[str]) -> bool:
    """Whether a doubled word is a pronoun before its verb, as in "Nous nous excusons"."""
    if len(source_words) < 2:
        return False
    return any(word == twin and len(word) <= _PRONOUN for word, twin in pairwise(words[:-1]))


def _repeats(words: Sequence[str], *, doubles_count: bool) -> int:
    """How often a word or phrase follows itself. One doubled word is often grammar: "die die"."""
    if len(set(words)) == len(words):
        return 0
    most = 0
    for period in range(1, min(len(words) // 2, 6) + 1):
        run = 0
        for word, earlier in zip(words[period:], words, strict=False):
            run = run + 1 if word == earlier else 0
            if run >= period and (run > 1 or doubles_count):
                most = max(most, run // period)
    return most


def _ratio(source: str, output: str, model: Model) -> float:
    return _length(output, model.target.language) / _length(source, model.source.language)


def _stops_early(source: str, output: str, model: Model) -> bool:
    """Whether a long sentence's translation breaks off before its end."""
    if len(source) < _LONG or not ends_sentence(source) or ends_sentence(output):
        return False
    return _ratio(source, output, model) < 1


def _is_short(source: str, output: str, model: Model) -> bool:
    """Whether the output is so short that a clause has probably been dropped."""
    ratio = _ratio(source, output, model)
    if ratio >= 0.85:
        return False
    if (ratio < 0.3 and source.count(" ") >= _FEW_WORDS) or _repeats_a_clause(source, output):
        return True
    if len(_SENTENCE_END.findall(output)) < len(_SENTENCE_END.findall(source)):
        return True
    if _clauses(output, least_words=1) < _clauses(source, least_words=2):
        return ratio < (0.72 if len(source) >= _LONG_ENOUGH_TO_JUDGE else 0.55)
    return len(source) >= _LONG_ENOUGH_TO_JUDGE and ratio < (0.65 if len(source) >= _LONG else 0.48)


def _repeats_a_clause(source: str, output: str) -> bool:
    """Whether the output is one untranslated clause of the source."""
    return " " in output and output.lower() in _CLAUSE_END.split(source.lower())


def _clauses(text: str, least_words: int) -> int:
    return sum(len(clause.split()) >= least_words for clause in _CLAUSE_END.split(text))


def _is_copy(source: str, output: str) -> bool:
    return source.lower().rstrip(".") == output.lower().rstrip(".")
