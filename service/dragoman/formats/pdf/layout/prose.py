"""Tells from the words at a line's ends whether a sentence runs on."""

import regex

_SENTENCE_END = regex.compile(r"[\p{Sentence_Terminal}:：…][\p{Pe}\p{Pf}\"'\d,\[\]]*$")
_FULL_STOP = regex.compile(r"\p{Sentence_Terminal}[\p{Pe}\p{Pf}\"']*( |$)")
_OPEN_END = regex.compile(r"([,;&\u00ad，、(]|\p{L}[-‐]|(?<!\S)\p{Ll}{1,3})$")
_SMALL_START = regex.compile(r"(?!\p{Ll}\)|www\.|https?:|\S+@|\p{Ll}\p{Lu})[\p{Ps}\p{Pi}\"]?\p{Ll}")
_CASELESS_START = regex.compile(r"\P{L}*\p{Lo}")
_LABELLED = regex.compile(r"\p{Lu}[\w.-]*( [\w.-]+){0,3} ?:( |$)")
UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Line_Break=SA}\u3000-\u303f\u30fc\uff00-\uffef]"
_WORDS_RUN_TOGETHER = regex.compile(r"\p{Line_Break=SA}")
_WORD = regex.compile(rf"{UNSPACED}{{1,2}}|\S+")


def ends_a_sentence(text: str) -> bool:
    return _SENTENCE_END.search(text[-12:]) is not None


def has_a_full_stop(text: str) -> bool:
    return _FULL_STOP.search(text) is not None


def ends_in_mid_phrase(text: str) -> bool:
    """As after a comma, a hyphen or a word like "of"."""
    return _OPEN_END.search(text[-6:]) is not None


def begins_small(text: str) -> bool:
    return _SMALL_START.match(text) is not None


def begins_caseless(text: str) -> bool:
    return _CASELESS_START.match(text) is not None


def is_labelled(text: str) -> bool:
    """As in "Date of issue: 3 March"."""
    return _LABELLED.match(text) is not None


def hides_word_ends(text: str) -> bool:
    """Whether it begins in a script, such as Thai, that wraps between words but has no spaces."""
    return _WORDS_RUN_TOGETHER.match(text) is not None


def words_of(text: str) -> list[str]:
    """In a script without spaces, every two characters count as one."""
    return _WORD.findall(text)
