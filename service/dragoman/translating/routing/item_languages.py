"""Decides which language to translate each text from, when the source is `auto`."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from dragoman.common.languages import ENGLISH, language_name, normalise_code
from dragoman.common.tasks import all_or_none
from dragoman.common.threads import off_the_loop
from dragoman.errors import InputError, UnavailableError
from dragoman.text.detection import ItemLanguage, detect_items
from dragoman.text.results import TextWarning
from dragoman.translating.routing.model_directory import ModelDirectory
from dragoman.translating.routing.router import Route

_LONGEST_SHORT_ITEM = 40  # bytes of UTF-8, which weigh an ideograph about as the detector does


class SourceLanguage(NamedTuple):
    """The language that one text is read as."""

    language: str
    confidence: float | None = None  # from 0 to 100; None if the caller named the language
    is_kept: bool = False  # the text comes back as it is
    is_sure: bool = True
    warning: TextWarning | None = None

    def warning_for(self, text: str, translation: str) -> TextWarning | None:
        """Warn of a doubtful language. A model given the wrong one often copies the text."""
        if self.warning or self.is_sure or translation != text:
            return self.warning
        return _doubt(self.language, "and came back unchanged")


async def detect_routes(
    directory: ModelDirectory,
    texts: Sequence[str],
    target: str,
    model: str | None,
    *,
    keep_unserved: bool,
) -> tuple[list[SourceLanguage], list[Route]]:
    """Find each text's language and route."""

    async def among(served: set[str]) -> tuple[list[SourceLanguage], list[Route]]:
        sources = await off_the_loop(
            lambda: choose_sources(texts, served, normalise_code(target), keep_unserved)
        )
        first_items: dict[str, int] = {}
        for index, each in enumerate(sources):
            if not each.is_kept:
                first_items.setdefault(each.language, index)
        for language, index in first_items.items():  # to refuse before anything is pulled
            try:
                directory.router.steps(language, target, model)
            except InputError as error:
                subject = name_item(index, texts)
                message = f"{subject} was detected as {language}: {error}"
                raise InputError(message, code=error.code, **error.details) from None
        found = await all_or_none(directory.route(each, target, model) for each in first_items)
        routes = dict(zip(first_items, found, strict=True))
        return sources, [() if each.is_kept else routes[each.language] for each in sources]

    try:
        return await among(directory.router.sources(target, model))
    except UnavailableError as unavailable:
        # Perhaps only a doubtful guess needed that model. A sure one will fail again.
        try:
            return await among(directory.sources_here(target))
        except InputError:
            raise unavailable from None


def name_item(index: int, texts: Sequence[object]) -> str:
    return "the text" if len(texts) == 1 else f"item {index}"


def choose_sources(
    texts: Sequence[str], served: Collection[str], target: str, keep_unserved: bool
) -> list[SourceLanguage]:
    """Choose each text's source. It is one that is not served only where that is clear."""
    items = detect_items(texts, served, target)
    if keep_unserved:
        sources = [_choose(item, target, may_fail=False) for item in items]
        if not all(each.is_kept for each in sources):  # or else a refusal says more
            return sources
    return [
        _choose(item, target, may_fail=len(texts) == 1 or len(text.encode()) > _LONGEST_SHORT_ITEM)
        for text, item in zip(texts, items, strict=True)
    ]


def _choose(item: ItemLanguage | None, target: str, *, may_fail: bool) -> SourceLanguage:
    if item is None:  # no words, so nothing to translate
        return SourceLanguage(ENGLISH, 0.0, is_kept=True)
    best, served = item.best, item.best_served
    if served is None or (item.is_sure and served != best):
        if may_fail:
            return SourceLanguage(best.language, best.confidence)
        warning = _doubt(best.language, "which is not served, so it was left as it is")
        return SourceLanguage(best.language, best.confidence, is_kept=True, warning=warning)
    if served.language == target:
        doubt = None if item.is_sure else _doubt(target, "the target, so it was left as it is")
        return SourceLanguage(target, served.confidence, is_kept=True, warning=doubt)
    if served != best:
        instead = (
            f"for which no model is at hand, so it was read as {language_name(served.language)}"
        )
        return SourceLanguage(
            served.language, served.confidence, warning=_doubt(best.language, instead)
        )
    return SourceLanguage(best.language, best.confidence, is_sure=item.is_sure)


def _doubt(language: str, outcome: str) -> TextWarning:
    message = f"the text may be in {language_name(language)}, {outcome}; name the source if you can"
    return TextWarning("uncertain_language", message)
