"""Checks that a large model's reply is a translation of its sentence, and nothing else."""

import re
import unicodedata
from collections.abc import Sequence
from enum import Enum

from dragoman.common.languages import CHINESE, TRADITIONAL_CHINESE, normalise_code
from dragoman.text.core.requests import Candidate, Model
from dragoman.text.detection import is_in_another_language
from dragoman.text.languages import numbers
from dragoman.text.languages.questions import may_be_a_question
from dragoman.text.prompted.numbered_tags import TAG, TAG_LIKE
from dragoman.text.sentence.guesses import is_copy


class ReplyFault(Enum):
    """What is wrong with a reply. Each value completes "the model's reply ..."."""

    NO_REPLY = "did not come"
    CUT_OFF = "was cut off"
    CHATTER = "holds more than the translation"
    CONTROL = "holds a control character"
    TOO_SHORT = "is too short for a translation"
    ANSWER = "answers the text instead of translating it"
    WRONG_LANGUAGE = "is not in the target language"
    NUMBER = "changes a number"
    TERM = "lacks a name or a glossary term"
    TAGS = "loses or misplaces a tag or placeholder"


# In letters, beside a slack that leaves short texts alone.
_LONGEST_RATIO, _SHORTEST_RATIO, _SLACK = 1.7, 0.5, 20
_LETTERS_PER_WIDE_CHARACTER = 2.5
_FEWEST_LETTERS_TO_ASK = 12

_QUOTES = "\"'„“”«»‘’「」"
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1f\x7f-\x9f\ufffe\uffff]")  # most make XML invalid
_COLON = re.compile(r":(?!\d|//)|：")
_MAY_BECOME_A_COLON = re.compile(r"[;–—\"“”„«»「]| - ")
_ASIDE = re.compile(r"[(（\[][^()（）\[\]]{12,}[)）\]]\W{0,2}$")


def clean(reply: str, shown: str) -> str:
    """Drop white space at the edges, and quotation marks that the model put around the whole."""
    reply = reply.strip()
    is_quoted = len(reply) > 2 and reply[0] in _QUOTES and reply[-1] in _QUOTES
    if is_quoted and not any(mark in shown for mark in _QUOTES if mark not in "'’"):
        reply = reply[1:-1].strip()
    return re.sub(r"[^\S\n]+", " ", reply)


def find_fault(
    shown: str, candidate: Candidate, reply: str, words: Sequence[str], model: Model
) -> ReplyFault | None:
    """Judge a cleaned reply to the text that was `shown`. It must hold all of `words`."""
    source, output = (" ".join(TAG.sub(" ", text).split()) for text in (shown, reply))
    target = normalise_code(model.target.language)
    if not candidate.finished:
        return ReplyFault.CUT_OFF
    if any(character not in shown for character in _CONTROL.findall(reply)):
        return ReplyFault.CONTROL
    if "\n" in reply or TAG_LIKE.search(output) or _adds_words(source, output):
        return ReplyFault.CHATTER
    if not any(map(str.isalnum, output)) or _length(output) < _shortest(source):
        return ReplyFault.TOO_SHORT
    if _answers(source, output, target):
        return ReplyFault.ANSWER
    if any(word.casefold() not in output.casefold() for word in words):
        return ReplyFault.TERM
    if _is_untranslated(source, output, model):
        return ReplyFault.WRONG_LANGUAGE
    if numbers.changed_amounts(source, output, model.source.language, model.target.language):
        return ReplyFault.NUMBER
    return None


def _length(text: str) -> float:
    wide = sum(unicodedata.east_asian_width(character) == "W" for character in text)
    return len(text) + (_LETTERS_PER_WIDE_CHARACTER - 1) * wide


def _shortest(source: str) -> float:
    return _SHORTEST_RATIO * (_length(source) - _SLACK / 2)


def _adds_words(source: str, output: str) -> bool:
    """Tell whether a reply is too long, or has an introduction or a note beside the translation."""
    if _length(output) > _LONGEST_RATIO * _length(source) + _SLACK:
        return True
    if _ASIDE.search(output) and not any(bracket in source for bracket in "(（[—–"):
        return True
    if len(_COLON.findall(output)) <= len(_COLON.findall(source)):
        return False
    # "Translation: ..." is followed by as much as the whole source, which "He said: ..." is not.
    rest = _COLON.split(output, maxsplit=1)[1]
    return _length(rest) > 0.8 * _length(source) and not _MAY_BECOME_A_COLON.search(source)


def _answers(source: str, output: str, target: str) -> bool:
    asks = source.endswith(("?", "？", "؟")) and _length(source) >= _FEWEST_LETTERS_TO_ASK
    return asks and not may_be_a_question(output, target)


def _is_untranslated(source: str, output: str, model: Model) -> bool:
    target = normalise_code(model.target.language)
    if {normalise_code(model.source.language), target} == {CHINESE, TRADITIONAL_CHINESE}:
        return False
    if output and is_copy(source, output, source, model.source):
        return True
    return is_in_another_language(output, CHINESE if target == TRADITIONAL_CHINESE else target)
