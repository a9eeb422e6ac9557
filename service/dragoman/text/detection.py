"""Which language a text is in, judged by its prose alone."""

import html
import re
import threading
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from sys import float_info

from py3langid.langid import MODEL_FILE, LanguageIdentifier

from dragoman.common.languages import ENGLISH
from dragoman.common.turns import checkpoint
from dragoman.text.core.placeholders import PRINTF

# A served language counts as this many times likelier before the text is seen. That settles a
# word or two, which could be in many languages, and a whole sentence outweighs it.
_SERVED_ODDS = 5.0
# English keeps its share as more languages are served: it counts once more for each so many.
_LANGUAGES_PER_ENGLISH = 25
# Nobody asks for a translation into the language that a text is in, though a list may hold some.
_TARGET_DISCOUNT = 0.5
# A guess of this probability was right for over 99% of words and phrases, in ten languages.
_SURE = 0.8
_LIST_SHARE = 0.8  # of what is expected of an item before it is seen; the rest keeps lists mixed
_ROUNDS = 5
_PLAUSIBLE = 0.01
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
    | \[ | \]\( [^()\s]* \)                         # a Markdown link, but for its text
    | \{ [^{}"]{0,60} \}                            # {name}, {{ name }}, {% if name %}
    | \$ \w+
    """
    rf"| {PRINTF} (?!\w)",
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


@dataclass(frozen=True)
class ItemLanguage:
    """What one item of a list is taken for."""

    best: Detection
    best_served: Detection | None  # None if no served language is plausible
    is_sure: bool  # judged by the item alone, without its list


_Weights = Mapping[str, float]  # of each language


def detect(text: str, served: Collection[str]) -> list[Detection]:
    """Return the likeliest languages, best first, served or not; none if the text has no words."""
    evidence = _evidence(text, served)
    return _ranking(_combine(evidence, _prior(evidence, served)))


def detect_items(
    texts: Sequence[str], sources: Collection[str], target: str
) -> list[ItemLanguage | None]:
    """Judge each item by itself where that is enough, and otherwise with the help of its list.

    This is expectation-maximisation: the items estimate the list's mix of languages, and the mix
    settles the doubtful items. An item without words is None.
    """
    served = {*sources, target}
    evidence = {text: found for text in set(texts) if (found := _evidence(text, served))}
    prior = _prior(next(iter(evidence.values()), {}), served, target)
    beliefs = {text: _combine(found, prior) for text, found in sorted(evidence.items())}
    doubtful = {text for text, belief in beliefs.items() if max(belief.values()) < _SURE}
    for _ in range(_ROUNDS if doubtful and len(beliefs) > 1 else 0):
        total = _add_up(beliefs.values())
        share = _LIST_SHARE / (len(beliefs) - 1)
        for text in doubtful:
            # Without the item's own vote, which would only confirm its first guess.
            expected = {
                language: share * (total[language] - own) + (1 - _LIST_SHARE) * prior[language]
                for language, own in beliefs[text].items()
            }
            beliefs[text] = _combine(evidence[text], expected)
    # An item that is still in doubt brings no new language into a list that has a clear one.
    clear = {
        max(belief, key=belief.__getitem__)
        for belief in beliefs.values()
        if max(belief.values()) >= _SURE
    }
    for text in doubtful:
        listed = {key: each for key, each in beliefs[text].items() if key in clear}
        if listed and max(listed.values()) >= _PLAUSIBLE:
            beliefs[text] = listed
    items = {text: _item(belief, served, text not in doubtful) for text, belief in beliefs.items()}
    return [items.get(text) for text in texts]


def is_in_another_language(text: str, language: str) -> bool:
    """Tell whether a text is surely not in a language. False if the detector does not know it."""
    evidence = _normalised(_evidence(text, {language}))
    own = evidence.get(language)
    return own is not None and own < _PLAUSIBLE * max(evidence.values())


def clear_language(text: str, served: Collection[str], least_bytes: int) -> str | None:
    """The language that a text is surely in, if that is served and there is so much prose."""
    if len(text) * 4 < least_bytes or len(_prose(text).encode()) < least_bytes:
        return None
    evidence = _normalised(_evidence(text, served))
    best = max(evidence, key=evidence.__getitem__, default="")
    return best if best in served and evidence[best] >= _SURE else None


def language_odds(text: str, language: str, other: str) -> float:
    """How many times likelier a text is to be in `language` than in `other`.

    The likeliest language stands in for a `language` that the detector does not know.
    """
    evidence = _evidence(text, {language, other})
    if other not in evidence:
        return 0.0
    return evidence.get(language, max(evidence.values())) / max(evidence[other], float_info.min)


def _item(belief: _Weights, served: Collection[str], is_sure: bool) -> ItemLanguage:
    plausible = {key: each for key, each in belief.items() if key in served and each >= _PLAUSIBLE}
    return ItemLanguage(_ranking(belief)[0], next(iter(_ranking(plausible)), None), is_sure)


def _evidence(text: str, served: Collection[str]) -> _Weights:
    checkpoint()
    prose = _prose(text)
    if not any(character.isalpha() for character in prose):
        return {}
    with _loading:
        identifier = _load_identifier()
    weights: defaultdict[str, float] = defaultdict(float)
    for label, probability in identifier.rank(_sample(prose)):
        if label != _NOT_A_LANGUAGE:
            weights[label if label in served else _VARIETIES.get(label, label)] += probability
    return weights


def _prior(languages: Iterable[str], served: Collection[str], target: str = "") -> _Weights:
    odds = {language: _SERVED_ODDS if language in served else 1.0 for language in languages}
    if ENGLISH in odds and ENGLISH in served:
        odds[ENGLISH] *= 1 + len(served) / _LANGUAGES_PER_ENGLISH
    if target in odds:
        odds[target] *= _TARGET_DISCOUNT
    return _normalised(odds)


def _combine(evidence: _Weights, prior: _Weights) -> _Weights:
    return _normalised({language: each * prior[language] for language, each in evidence.items()})


def _normalised(weights: _Weights) -> _Weights:
    total = sum(weights.values()) or 1.0
    return {language: weight / total for language, weight in weights.items()}


def _add_up(beliefs: Iterable[_Weights]) -> _Weights:
    total: defaultdict[str, float] = defaultdict(float)
    for belief in beliefs:
        for language, probability in belief.items():
            total[language] += probability
    return total


def _ranking(belief: _Weights) -> list[Detection]:
    best = sorted(belief, key=belief.__getitem__, reverse=True)[:_CANDIDATES]
    return [Detection(language, round(100 * belief[language], 1)) for language in best]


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
