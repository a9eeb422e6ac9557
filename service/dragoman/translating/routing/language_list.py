"""Lists the served languages for clients, under our codes and under LibreTranslate's."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NotRequired

from typing_extensions import TypedDict  # pydantic refuses typing's before Python 3.12

from dragoman.common.languages import CHINESE, TRADITIONAL_CHINESE, language_name, variety_name
from dragoman.common.pairs import Pair

_LIBRETRANSLATE_CODES = {
    CHINESE: "zh-Hans",
    TRADITIONAL_CHINESE: "zh-Hant",
    "pt": "pt-BR",
    "no": "nb",
}


class Language(TypedDict):
    code: str
    name: str
    targets: list[str]
    listed_as: NotRequired[str]  # on LibreTranslate's spelling of a code: our own spelling


def list_languages(pairs: Iterable[Pair]) -> list[Language]:
    targets: defaultdict[str, set[str]] = defaultdict(set)
    for source, target in pairs:
        targets[source] |= {target, _LIBRETRANSLATE_CODES.get(target, target)}
        targets.setdefault(target, set())
    if targets.get(CHINESE):  # models of Chinese read both scripts
        own = {TRADITIONAL_CHINESE, _LIBRETRANSLATE_CODES[TRADITIONAL_CHINESE]}
        targets[TRADITIONAL_CHINESE] |= targets[CHINESE] - own
    listed = []
    for code, reached in targets.items():
        language = Language(code=code, name=language_name(code), targets=sorted(reached))
        listed.append(language)
        if other := _LIBRETRANSLATE_CODES.get(code):
            name = variety_name(other)
            listed.append(Language(code=other, name=name, targets=sorted(reached), listed_as=code))
    return sorted(listed, key=lambda language: language["code"])
