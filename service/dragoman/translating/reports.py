"""What a caller gets back for a text: its translation, its languages and who wrote it."""

from dataclasses import dataclass, replace

from dragoman.common.pairs import PIVOT
from dragoman.text.results import Segment, TextWarning
from dragoman.translating.results import DocumentTranslation
from dragoman.translating.routing.item_languages import SourceLanguage
from dragoman.translating.routing.router import Route, route_name


@dataclass(frozen=True, kw_only=True)
class Translation:
    """One text's translation."""

    text: str
    source: str  # as detected, if "auto" was asked for
    target: str
    confidence: float | None = None  # of the detection, from 0 to 100
    model: str | None = None  # "a+b" through a pivot, "a, b" if both wrote; None if none did
    via: str | None = None  # the pivot language
    alternatives: tuple[str, ...] = ()
    warnings: tuple[TextWarning, ...] = ()
    segments: tuple[Segment, ...] = ()


def written_by(name: str, document: DocumentTranslation) -> DocumentTranslation:
    if not document.segments:  # the usual case, in which the route says it all
        return document
    segments = tuple(replace(each, model=name) for each in document.segments)
    return replace(document, segments=segments)


def writers(route: Route, document: DocumentTranslation) -> str | None:
    if not document.models or set(document.models) <= {leg.model.name for leg in route}:
        return route_name(route) or None
    return ", ".join(document.models)


def report_of(
    route: Route, text: str, document: DocumentTranslation, source: SourceLanguage, target: str
) -> Translation:
    doubt = source.warning_for(text, document.text)
    return Translation(
        text=document.text,
        source=source.language,
        target=target,
        confidence=source.confidence,
        model=writers(route, document),
        via=PIVOT if len(route) > 1 else None,
        alternatives=document.alternatives,
        warnings=(doubt, *document.warnings) if doubt else document.warnings,
        segments=document.segments,
    )
