"""What a translated text or unit comes back as."""

from dataclasses import dataclass
from typing import NamedTuple

from dragoman.text.core.content import Content
from dragoman.text.results import Segment, TextWarning


@dataclass(slots=True)
class DocumentTranslation:
    text: str  # empty for a unit, which has `contents`
    alternatives: tuple[str, ...] = ()
    warnings: tuple[TextWarning, ...] = ()
    segments: tuple[Segment, ...] = ()  # empty unless details were asked for
    # For each check that a first answer failed: its name, and "repaired" or "warned".
    checks: tuple[tuple[str, str], ...] = ()
    sentences: int = 0  # how many were translated
    models: tuple[str, ...] = ()  # those that wrote its sentences
    # Of each segment, as a mean over its tokens: evidence for the quality score.
    log_probabilities: tuple[float | None, ...] = ()
    contents: tuple[Content, ...] = ()  # of a unit: its best translation, and then the alternatives


class UnitTranslation(NamedTuple):
    content: Content  # with the unit's own marks
    warnings: tuple[TextWarning, ...] = ()
    segments: tuple[Segment, ...] = ()
    model: str | None = None
