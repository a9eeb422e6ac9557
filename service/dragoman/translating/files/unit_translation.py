"""Translates a file's units, by sending them as strings in batches."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING, Protocol

from dragoman.common.tasks import all_or_none
from dragoman.common.threads import off_the_loop
from dragoman.common.turns import checkpoint
from dragoman.formats import inline
from dragoman.formats.document import Content, SourceFile, Unit, marks_of, text_of
from dragoman.formats.table import INLINE
from dragoman.text.options import TextOptions
from dragoman.text.results import TextWarning
from dragoman.translating.memory.entries import Memory, check_growth

if TYPE_CHECKING:
    from dragoman.translating.service import Translation

OnProgress = Callable[[int, int], None]  # how much is done, and how much there is

# Sentences in progress take far more memory than their text, so a file goes in batches. While one
# batch ends, the next keeps the engine full.
_BATCH_CHARACTERS = 50_000
_BATCHES_AT_ONCE = 2


class TextTranslator(Protocol):
    """A `TranslationService`, or a client of one."""

    def sources(self, target: str) -> set[str]:
        """The languages that it can translate into `target`."""

    async def translate(
        self,
        texts: Sequence[str],
        *,
        source: str,
        target: str,
        model: str | None = None,
        options: TextOptions,
        memory: Memory | None = None,
        on_progress: OnProgress | None = None,
    ) -> list["Translation"]: ...


@dataclass
class TranslatedUnits:
    contents: dict[Unit, Content] = field(default_factory=dict)
    warnings: dict[Unit, list[TextWarning]] = field(default_factory=dict)  # in the units' order
    model: str | None = None


@dataclass
class _Batch:
    format: str
    units: dict[str, list[Unit]] = field(default_factory=dict)  # by the string that is sent
    characters: int = 0
    characters_done: int = 0
    results: Sequence["Translation"] = ()

    @property
    def translated_characters(self) -> int:
        pairs = zip(self.units.values(), self.results, strict=True)
        return sum(len(equal_units) * len(result.text) for equal_units, result in pairs)


@dataclass(frozen=True)
class UnitTranslator:
    service: TextTranslator
    options: TextOptions
    model: str | None = None
    memory: Memory | None = None

    async def translate(
        self, file: SourceFile, units: Sequence[Unit], on_progress: OnProgress | None = None
    ) -> TranslatedUnits:
        """Translates between the file's languages. Progress is in characters, and never falls."""
        batches = await off_the_loop(lambda: list(_batches(units)))
        waiting = iter(batches)
        done, total = 0, sum(batch.characters for batch in batches)

        def advance(batch: _Batch, sentences_done: int, sentences: int) -> None:
            nonlocal done
            more = batch.characters * sentences_done // max(sentences, 1) - batch.characters_done
            if more > 0 and on_progress:
                batch.characters_done += more
                done += more
                on_progress(done, total)

        async def work() -> None:
            for batch in waiting:
                batch.results = await self._send(file, batch, partial(advance, batch))
                advance(batch, 1, 1)

        await all_or_none(work() for _ in range(_BATCHES_AT_ONCE))
        if self.memory:
            check_growth(total, sum(batch.translated_characters for batch in batches))
        return await off_the_loop(lambda: _gather(units, batches))

    async def _send(
        self, file: SourceFile, batch: _Batch, on_progress: OnProgress
    ) -> list["Translation"]:
        return await self.service.translate(
            list(batch.units),
            source=file.source,
            target=file.asked_target or file.target,
            model=self.model,
            options=replace(
                self.options, format=batch.format, alternatives=0, details=False, bulk=True
            ),
            memory=self.memory,
            on_progress=on_progress,
        )


def _batches(units: Sequence[Unit]) -> Iterator[_Batch]:
    filling: dict[str, _Batch] = {}
    for unit in units:
        checkpoint()
        text = text_of(unit.content)
        format = unit.syntax if unit.syntax and not marks_of(unit.content) else INLINE.name
        sent = inline.spell(unit.content, unit.line_end) if format == INLINE.name else text
        batch = filling.setdefault(format, _Batch(format))
        batch.units.setdefault(sent, []).append(unit)
        batch.characters += len(text)
        if batch.characters >= _BATCH_CHARACTERS:
            yield filling.pop(format)
    yield from filling.values()


def _gather(units: Sequence[Unit], batches: Sequence[_Batch]) -> TranslatedUnits:
    translated = TranslatedUnits()
    warnings: defaultdict[Unit, list[TextWarning]] = defaultdict(list)
    for batch in batches:
        for equal_units, result in zip(batch.units.values(), batch.results, strict=True):
            translated.model = translated.model or result.model
            for unit in equal_units:
                warnings[unit] += result.warnings
                if batch.format != INLINE.name:
                    translated.contents[unit] = [result.text]
                elif (content := inline.restore(result.text, unit.content)) is not None:
                    translated.contents[unit] = content
                else:
                    message = (
                        "a passage was left as it is, since its markup did not come back whole"
                    )
                    warnings[unit].append(TextWarning("not_translated", message))
    for unit in filter(warnings.get, units):
        translated.warnings[unit] = [replace(each, place=unit.place) for each in warnings[unit]]
    return translated
