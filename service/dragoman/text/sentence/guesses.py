"""The checks that can be wrong: too short, a loop, a copy. `languages/numbers.py` has the fourth.

`python -m benchmarks.quality.replay` measures how often each is wrong, in each language.
"""

import re
from collections.abc import Sequence
from unicodedata import normalize

import regex

from dragoman.text.core.requests import Lexicon, Model
from dragoman.text.core.words import LABEL_WORDS, UNSPACED, WORD, ends_sentence, split_words
from dragoman.text.languages import english
from dragoman.text.languages.casing import is_common_word
from dragoman.text.languages.lengths import length_in_letters
from dragoman.text.languages.repetition import Repeat, find_repeats, is_doubled

# A translation's least and greatest length, as shares of its source's. Both are in English letters.
_SHORT = 0.7
_LONG = 2.5
_SLACK = 6  # letters, since the lengths of short texts vary more
# A phrase's letters times the square of its repeats: a clause may not stand twice in a row, a long
# word three times, or a short word four times.
_LOOP = 30
_COPIED_START = 80  # characters: an output that copies so many has not begun to translate

_FIGURE_OR_LETTER = re.compile(r"\d+|[A-Za-z]")
_REMARK = re.compile(r" \([^()]++\)\W?$")
_SMALL_OR_CASELESS = regex.compile(r"[\p{Ll}\p{Lo}]")


def is_short(source_length: float, length: float) -> bool:
    """Whether the output is so short that a clause has probably been dropped."""
    return length + _SLACK < _SHORT * source_length


def is_long(source_length: float, length: float) -> bool:
    """Whether the output runs on far too long, as a loop does that varies its words."""
    return length > _LONG * (source_length + _SLACK)


def is_loop(source: str, output: str, model: Model) -> bool:
    """Whether the output repeats itself as its source does not, or adds a remark."""
    return bool(_find_loop(source, output, model) or _added_remark(source, output))


def without_loop(source: str, output: str, model: Model) -> str | None:
    """The output up to where it starts to repeat or explain itself, if it does so to its end."""
    if remark := _added_remark(source, output):
        return output[: remark.start()]
    loop = _find_loop(source, output, model)
    words = list(WORD.finditer(output))
    if not loop or loop.first + loop.period * (loop.times + 1) < len(words):
        return None
    return output[: words[loop.first + loop.period - 1].end()]


def _added_remark(source: str, output: str) -> re.Match[str] | None:
    """A bracket after a label, such as "(em inglês)", which some models add to short texts."""
    if "(" not in output:
        return None
    if "(" in source and (") (" not in output or output.count("(") <= source.count("(")):
        return None
    words = [word for word in split_words(source) if not word.isdigit()]
    return _REMARK.search(output) if len(words) <= LABEL_WORDS else None


def _find_loop(source: str, output: str, model: Model) -> Repeat | None:
    words = split_words(output.lower())
    for repeat in find_repeats(words):
        gap = "" if UNSPACED.match(words[repeat.first]) else " "
        phrase = gap.join(words[repeat.first : repeat.first + repeat.period]) + gap
        weight = (repeat.times - 1) ** 2 * length_in_letters(phrase, model.target.language)
        if weight >= _LOOP and not _repeats_too(source, repeat):
            return repeat
    if 1 < len(words) <= LABEL_WORDS and words[0] == words[-1] and _is_echo(source, words, model):
        return Repeat(0, len(split_words(source)), 2)
    return None


def _is_echo(source: str, words: Sequence[str], model: Model) -> bool:
    """Whether a word or two came back with the first one again, as in "Flags and Flags"."""
    own = split_words(source.lower())
    return len(set(own)) == len(own) < len(words) and is_doubled(words, model.target.language)


def _repeats_too(source: str, repeat: Repeat) -> bool:
    return any(own.times >= repeat.times - 1 for own in find_repeats(split_words(source.lower())))


def is_copy(source: str, output: str, prose: str, lexicon: Lexicon) -> bool:
    """Whether the output is the source or a part of it, and is more than a name or a label.

    `prose` is the source without its spans. One word is often the same in both languages.
    """
    if normalize("NFKC", output[1:_COPIED_START].rstrip(".")) not in source:
        return False
    words = [word for word in split_words(prose) if not _FIGURE_OR_LETTER.fullmatch(word)]
    is_phrase = len(words) > 1 or ends_sentence(source) or english.is_participle("".join(words))
    if not is_phrase or output[0].lower() not in source.lower():
        return False
    capitalised = [word for word in words if not _SMALL_OR_CASELESS.match(word)]
    return 2 * len(capitalised) <= len(words) or all(
        is_common_word(word, lexicon)
        and (lexicon.count_tokens(word.lower()) == 1 or english.is_participle(word))
        for word in capitalised
    )
