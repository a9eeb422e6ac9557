"""Finds a language among those that one file holds side by side."""

from collections.abc import Collection

from dragoman.common.languages import CHINESE, normalise_code
from dragoman.formats.archives.proofing import proofing_language


def find_variety(tag: str, among: Collection[str]) -> str | None:
    """The tag itself, or else one that CLDR takes it to mean: `pt-BR` for `pt`, but not `pt-PT`."""
    wanted = proofing_language(tag)
    same = [each for each in among if proofing_language(each).tag == wanted.tag]
    exact = (each for each in same if proofing_language(each).short_tag == wanted.short_tag)
    return next(exact, same[0] if same else None)


def find_language(code: str, among: Collection[str]) -> str | None:
    """Like `find_variety`, but any variety will do, as for a source."""
    alike = (each for each in among if normalise_code(each) == normalise_code(code))
    return find_variety(code, among) or next(alike, None)


def new_label(tag: str) -> str:
    """As apps name a language: `nb` for `no`, and `zh-Hans` for `zh`."""
    return "zh-Hans" if tag == CHINESE else proofing_language(tag).short_tag
