"""Checks a short string's translation against the model's answers to the same string in frames.

A model pads a word or two with what stood beside them in its training data, and is sure of it:
"Thank you." becomes "Obrigado por enviar uma edição.", and "Dallas" becomes "Rio de Janeiro". No
score or length gives that away, but the padding rarely survives a change of frame. Framed answers
are no better on the whole, so the first stays unless both speak against it.

`python -m benchmarks.quality.short_strings` measures what this mends and breaks.
"""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise

from dragoman.text.core.requests import Lexicon, Model, Steps
from dragoman.text.core.words import LABEL_WORDS, SHORT_WORD, UNSPACED, split_words
from dragoman.text.languages import cldr
from dragoman.text.languages.casing import is_name, looks_like_a_name
from dragoman.text.languages.scripts import usual_script
from dragoman.text.sentence.checks import Draft
from dragoman.text.sentence.frames import Frame

LONGEST = 60  # characters; a quick test that spares sentences the counting of their words
_DOUBTFUL, _UNSURE, _LOST = -0.6, -1.0, -2.0  # scores
_FAR_COMMONER = 4.0  # a difference of likelihoods: some fifty times as common

_Words = Sequence[str]


def reconsider(
    first: Draft, model: Model, decode: Callable[[Frame], Steps[list[Draft]]]
) -> Steps[list[Draft]]:
    """Return the drafts that replace a sound first one, if any. It decodes at most twice."""
    length = len(split_words(first.masked.text))
    # Without spaces there are only characters to count, and a part of a word is no padding.
    if length > LABEL_WORDS or UNSPACED.search(first.masked.text + first.text):
        return []
    answer = _Answer(_words(first.masked.text), _words(first.text), first.candidate.score)
    if answer.respells_first_name(model.source) and _may_be_name(first, model):
        for frame in Frame:
            if _words_if_sound(framed := (yield from decode(frame))) == answer.source:
                return framed
        return []
    has_grown = len(answer.words) > length
    may_be_name = (has_grown or answer.swaps_one_word(model.source)) and _may_be_name(first, model)
    if not has_grown and not may_be_name:
        if answer.may_swap_numbers():
            return (yield from _without_swap(answer, (yield from decode(Frame.LIST)), decode))
        if first.masked.text[-1].isalpha() and answer.may_dangle(model):
            return (yield from _without_dangling_word(answer, decode))
        is_doubtful = length == 1 and answer.score < _DOUBTFUL and answer.words != answer.source
        return (yield from _second_opinion(answer, decode)) if is_doubtful else []

    listed = yield from decode(Frame.LIST)
    in_list = _words_if_sound(listed)
    if answer.swaps_numbers_of(in_list):
        return (yield from _without_swap(answer, listed, decode))
    is_kept = may_be_name and in_list == answer.source
    if not is_kept and not (has_grown and answer.is_challenged_by(in_list)):
        return []

    quoted = yield from decode(Frame.QUOTES)
    if _words_if_sound(quoted) == answer.words:
        return []
    if is_kept:
        return listed
    better = _choose(answer, listed, quoted)
    return [] if better and _copies_more(better[0], first) else better


def _second_opinion(
    answer: "_Answer", decode: Callable[[Frame], Steps[list[Draft]]]
) -> Steps[list[Draft]]:
    """Replace one word that the model is unsure of, if both frames give the same other one."""
    in_list = _words_if_sound(listed := (yield from decode(Frame.LIST)))
    if len(in_list) != 1 or in_list in (answer.words, answer.source):
        return []
    return listed if _words_if_sound((yield from decode(Frame.QUOTES))) == in_list else []


def _without_swap(
    answer: "_Answer", listed: list[Draft], decode: Callable[[Frame], Steps[list[Draft]]]
) -> Steps[list[Draft]]:
    """Replace an answer that gives a word another number than both frames do."""
    if not answer.swaps_numbers_of(_words_if_sound(listed)):
        return []
    in_quotes = _words_if_sound((yield from decode(Frame.QUOTES)))
    return listed if answer.swaps_numbers_of(in_quotes) else []


def _without_dangling_word(
    answer: "_Answer", decode: Callable[[Frame], Steps[list[Draft]]]
) -> Steps[list[Draft]]:
    """Drop an answer's last word, if the list has all the others and neither frame has that."""
    if _words_if_sound(listed := (yield from decode(Frame.LIST))) != answer.words[:-1]:
        return []
    in_quotes = _words_if_sound((yield from decode(Frame.QUOTES)))
    return listed if in_quotes and answer.words[-1] not in in_quotes else []


def _choose(answer: "_Answer", listed: list[Draft], quoted: list[Draft]) -> list[Draft]:
    """The framed drafts that replace a longer answer, or none."""
    in_list, in_quotes = _words_if_sound(listed), _words_if_sound(quoted)
    if in_quotes == in_list:
        return quoted if in_list and answer.is_outvoted_by(in_list) else []
    for drafts, core, other in (listed, in_list, in_quotes), (quoted, in_quotes, in_list):
        if answer.pads(core) and answer.has_needless_words(core, other):
            return drafts
    if answer.is_far_from(in_list, in_quotes):
        is_copied = " ".join(in_quotes).startswith(" ".join(answer.source))  # as quotations are
        is_less_sure = quoted[0].candidate.score < listed[0].candidate.score
        return listed if is_copied or is_less_sure else quoted
    return []


@dataclass(frozen=True, slots=True)
class _Answer:
    """The model's answer to the bare string, to be compared with the words of framed ones."""

    source: _Words
    words: _Words
    score: float

    def respells_first_name(self, lexicon: Lexicon) -> bool:
        """Whether it goes word by word from a name's local form, as "Pedro Jovem" does."""
        if not 1 < len(self.source) == len(self.words):
            return False
        name, written = self.source[0], self.words[0]
        return name != written and name[0] == written[0] and is_name(name, lexicon)

    def swaps_one_word(self, lexicon: Lexicon) -> bool:
        """Whether it is a copy but for one word, as "Emily madeira" is of "Emily Wood".

        A label moves its words, as in "Boston Team", or starts with a verb, as in "Open Firefox".
        """
        if len(self.words) != len(self.source):
            return False
        swapped = [n for n, word in enumerate(self.source) if word != self.words[n]]
        if swapped == [0] and len(self.source) > 1:
            return is_name(self.source[0], lexicon)
        return len(swapped) == 1

    def may_dangle(self, model: Model) -> bool:
        """Whether it ends in a word too common to translate the source's last, as "a" for "lot"."""
        if len(self.words) < 2 or self.score >= _DOUBTFUL or len(self.words[-1]) > SHORT_WORD:
            return False
        own = model.source.likelihood(self.source[-1])
        return model.target.likelihood(self.words[-1]) - own > _FAR_COMMONER

    def may_swap_numbers(self) -> bool:
        return len(_numbered(self.source)) > 1

    def swaps_numbers_of(self, other: _Words) -> bool:
        """Whether a word has another number in it than there: "Célula 2", not "Célula 1"."""
        own, others = _numbered(self.words), _numbered(other)
        return any(others.get(word, number) != number for word, number in own.items())

    def is_challenged_by(self, other: _Words) -> bool:
        return len(other) < len(self.words) or (self.score < _UNSURE and self._adds_to(other))

    def is_outvoted_by(self, agreed: _Words) -> bool:
        """Whether what both frames gave is to be preferred. They agree on bad answers too."""
        if agreed == self.source:
            return self.pads(agreed) or self.score < _LOST
        if not set(agreed).isdisjoint(self.words):
            return self._adds_to(agreed)
        # A paraphrase is often the better: "Página inicial" for "Home", and not "Casa".
        return len(self.words) - len(agreed) > 1 or self.score < _UNSURE

    def pads(self, core: _Words) -> bool:
        """Whether it is the core, with words before or after that."""
        is_within = f" {' '.join(core)} " in f" {' '.join(self.words)} "
        return is_within and len(core) >= len(self.source) and self._adds_to(core)

    def has_needless_words(self, core: _Words, other: _Words) -> bool:
        """Whether the other frame, too, does without the words round the core."""
        if any(word in self.words and word not in core for word in other):
            return False
        return len(other) < len(self.words) or set(core) <= set(other)

    def is_far_from(self, one: _Words, other: _Words) -> bool:
        """Whether two shorter answers, though they differ, both lack much of it."""
        if one == self.source or not all(0 < len(each) < len(self.words) for each in (one, other)):
            return False
        own = [word for word in self.words if word not in one and word not in other]
        if len(own) == len(self.words) and self.score < _UNSURE:
            return True
        return sum(len(word) > SHORT_WORD for word in own) > 1

    def _adds_to(self, core: _Words) -> bool:
        """Whether its further words are more than the articles that a phrase may need."""
        further = Counter(self.words) - Counter(core)
        if len(self.source) == 1 or self.words[-1] in further:
            return bool(further)
        return any(len(word) > SHORT_WORD for word in further)


def _may_be_name(first: Draft, model: Model) -> bool:
    """A name is only kept between languages of one script. Others spell it anew."""
    is_one_script = usual_script(model.source.language) == usual_script(model.target.language)
    text = first.masked.prose
    is_more = first.masked.stand_ins or text[-1] in ",!?"  # "Hello Sarah,"
    if is_more or not is_one_script or not looks_like_a_name(text, model.source):
        return False
    return text.lower() not in cldr.countries_and_languages(model.source.language)


def _copies_more(draft: Draft, first: Draft) -> bool:
    """Whether a draft translates a part, and leaves an ordinary word that the first translated."""
    source, words = split_words(first.masked.prose), _words(draft.text)
    left = set(words) - set(_words(first.text))
    return len(source) > 1 and any(len(word) > SHORT_WORD and word in left for word in source)


def _numbered(words: _Words) -> dict[str, str]:
    """The number after each word that has one, unless the word comes twice or is a mere link."""
    return {
        word: number
        for word, number in pairwise(words)
        if number.isdigit() and word.isalpha() and len(word) > 2 and words.count(word) == 1
    }


def _words(text: str) -> list[str]:
    """The words in small letters. One with a hyphen or an apostrophe counts once."""
    return split_words(re.sub(r"(?<=\w)[-'’](?=\w)", "_", text.lower()))


def _words_if_sound(drafts: Sequence[Draft]) -> _Words:
    return _words(drafts[0].text) if drafts and not drafts[0].fault else []
