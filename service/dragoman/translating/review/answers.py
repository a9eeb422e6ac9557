"""A sentence with its translations so far, which a second model may revise."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace

from dragoman.text.core.marked import Marked
from dragoman.text.core.rendering import Rendering
from dragoman.text.results import TextWarning
from dragoman.translating.split_document import segment_of


@dataclass
class Answer:
    sentence: Marked
    renderings: list[Rendering]  # best first
    writer: str = ""  # the model's name
    log_probability: float | None = None  # the writer's, as a mean over its tokens

    @property
    def texts(self) -> tuple[str, str]:
        """The source and its best translation, without markup."""
        segment = segment_of(self.sentence, self.renderings[0])
        return segment.source, segment.translation

    @property
    def is_untranslated(self) -> bool:
        return any(warning.code == "not_translated" for warning in self.renderings[0].warnings)

    def warn(self, warning: TextWarning) -> None:
        best, *others = self.renderings
        self.renderings = [replace(best, warnings=[*best.warnings, warning]), *others]

    def rewrite(self, rendering: Rendering, writer: str) -> None:
        self.renderings, self.writer = [rendering], writer
        self.log_probability = None


Revise = Callable[[Sequence[Answer]], Awaitable[None]]
