"""Which language a text is in, judged by its prose alone."""

import html
import re
import threading
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from functools import cache

from py3langid.langid import MODEL_FILE, LanguageIdentifier

# A served language counts as this many times likelier before the text is seen. That settles a
# word or two, which could be in many languages, and a whole sentence outweighs it.
_SERVED_ODDS = 5.0
_EXCERPTS = 5
_EXCERPT_CHARACTERS = 250
_CANDIDATES = 3

# Varieties that the identifier tells apart, and that translation models don't.
_VARIETIES = {
    "ary": "ar",
    "arz": "ar",
    "grc": "el",
    "hbo": "he",
    "pcm": "en",
    "uzs": "uz",
    "wuu": "zh",
    "yue": "zh",
}
_NOT_A_LANGUAGE = "zxx"

# Each branch gives up at the next opener of its kind, so that unclosed ones take linear time.
_NOT_PROSE = re.compile(
    r"""
      <(script|style|pre|code)\b (?:(?!<\1\b).)*? </\1\s*>
    | <!-- (?:(?!<!--).)*? -->
    | ``` .*? ``` | `[^`\n]+`
    | \]\( [^()\s]* \)                              # the address of a Markdown link
    | \{ [^{}"]{0,60} \}                            # {name}, {{ name }}, {% if name %}
    | % (?:\(\w+\)|\d+\$)? [-+\#.\d]{0,8} [a-z]\b   # %s, %(name)s, %1$d
    | \$ \w+
    """,
    re.VERBOSE | re.DOTALL | re.IGNORECASE,
)
_TAG = re.compile(r"<[/?!]?[A-Za-z][^<>]*>")
_READABLE_ATTRIBUTE = re.compile(r"""\s(?:alt|title)=(["'])(.*?)\1""", re.IGNORECASE | re.DOTALL)
# Runs of ASCII rather than words, since Chinese puts no space around a URL.
_ASCII_RUN = re.compile(r"[!-~]+")
# URLs, addresses and mentions; paths; file and host names; snake_case; no letter at all.
_CODE_LIKE = re.compile(r"://|@|^[~.]*/\w|\\|\w\.[a-z]{2}|[^\W_]_[^\W_]|^[^A-Za-z]+$")

_loading = threading.Lock()


@dataclass(frozen=True)
class Detection:
    language: str
    confidence: float  # 0 to 100


def detect(text: str, served: Collection[str]) -> list[Detection]:
    """The likeliest languages, best first, served or not; none if the text has no words."""
    prose = _prose(text)
    if not any(character.isalpha() for character in prose):
        return []
    with _loading:
        identifier = _load_identifier()
    weights: defaultdict[str, float] = defaultdict(float)
    for label, probability in identifier.rank(_sample(prose)):
        if label != _NOT_A_LANGUAGE:
            language = label if label in served else _VARIETIES.get(label, label)
            weights[language] += probability * (_SERVED_ODDS if language in served else 1.0)
    total = sum(weights.values()) or 1.0
    best = sorted(weights, key=weights.__getitem__, reverse=True)[:_CANDIDATES]
    return [Detection(language, round(100 * weights[language] / total, 1)) for language in best]


@cache
def _load_identifier() -> LanguageIdentifier:
    """Load the identifier at first use, so that a server that never detects never pays."""
    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)


def _sample(text: str) -> str:
    """Excerpts from all over a long text, whose heading or licence may be in another language."""
    stride = max(_EXCERPT_CHARACTERS, len(text) // _EXCERPTS)
    starts = range(0, len(text), stride)
    return "".join(text[start : start + _EXCERPT_CHARACTERS] for start in starts)


def _prose(text: str) -> str:
    """Drop markup, code and placeholders, which look English whatever surrounds them."""
    text = _TAG.sub(_readable_attributes, _NOT_PROSE.sub(" ", text))
    text = _ASCII_RUN.sub(_unless_code_like, html.unescape(text))
    return " ".join(text.split())


def _readable_attributes(tag: re.Match[str]) -> str:
    values = (value for _, value in _READABLE_ATTRIBUTE.findall(tag[0]))
    return f" {' '.join(values)} "


def _unless_code_like(run: re.Match[str]) -> str:
    return " " if _CODE_LIKE.search(run[0]) else run[0]
