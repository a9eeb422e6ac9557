"""Translates a file's units, in batches."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING, Protocol

from dragoman.common.tasks import all_or_none
from dragoman.common.threads import off_the_loop
from dragoman.common.turns import checkpoint
from dragoman.errors import InputError, UnavailableError
from dragoman.formats.document import Unit
from dragoman.formats.source_file import SourceFile
from dragoman.text.core.content import Content, text_of, with_marks_of
from dragoman.text.options import TextOptions
from dragoman.text.results import Segment, TextWarning
from dragoman.translating.memory.entries import Memory, check_growth
from dragoman.translating.progress import OnProgress
from dragoman.translating.results import UnitTranslation
from dragoman.translating.routing.passage_languages import no_model_warning

if TYPE_CHECKING:
    from dragoman.translating.reports import Translation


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

    async def translate_units(
        self,
        units: Sequence[Unit],
        *,
        source: str,
        target: str,
        model: str | None = None,
        options: TextOptions,
        memory: Memory | None = None,
        on_progress: OnProgress | None = None,
    ) -> list[UnitTranslation]: ...


@dataclass
class TranslatedUnits:
    contents: dict[Unit, Content] = field(default_factory=dict)
    warnings: dict[Unit, list[TextWarning]] = field(default_factory=dict)  # in the units' order
    segments: dict[Unit, Sequence[Segment]] = field(default_factory=dict)  # if they were asked for
    model: str | None = None


@dataclass
class _Batch:
    source: str
    units: dict[Hashable, list[Unit]] = field(default_factory=dict)  # equal ones together
    characters: int = 0
    characters_done: int = 0
    results: Sequence[UnitTranslation] = ()

    @property
    def translated_characters(self) -> int:
        pairs = zip(self.units.values(), self.results, strict=True)
        return sum(len(equal_units) * len(text_of(result.content)) for equal_units, result in pairs)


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
        batches = await off_the_loop(lambda: list(_batches(file, units)))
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
    ) -> list[UnitTranslation]:
        units = [equal_units[0] for equal_units in batch.units.values()]
        if batch.source == file.target != file.source:
            return [UnitTranslation(unit.content) for unit in units]
        try:
            return await self._translate(file, units, batch.source, on_progress)
        except (InputError, UnavailableError) as error:
            # A model that was asked for by name may not serve a further language.
            if batch.source == file.source or (isinstance(error, InputError) and not self.model):
                raise
            warnings = (no_model_warning(batch.source),)
            return [UnitTranslation(unit.content, warnings) for unit in units]

    async def _translate(
        self, file: SourceFile, units: Sequence[Unit], source: str, on_progress: OnProgress
    ) -> list[UnitTranslation]:
        return await self.service.translate_units(
            units,
            source=source,
            target=file.asked_target or file.target,
            model=self.model,
            options=replace(self.options, format="text", alternatives=0, details=False, bulk=True),
            memory=self.memory,
            on_progress=on_progress,
        )


def _batches(file: SourceFile, units: Sequence[Unit]) -> Iterator[_Batch]:
    """Each batch has one source language."""
    filling: dict[str, _Batch] = {}
    for unit in units:
        checkpoint()
        text = text_of(unit.content)
        source = file.other_languages.get(text, file.source)
        batch = filling.get(source) or filling.setdefault(source, _Batch(source))
        batch.units.setdefault(_as_the_model_sees(unit), []).append(unit)
        batch.characters += len(text)
        if batch.characters >= _BATCH_CHARACTERS:
            yield filling.pop(source)
    yield from filling.values()


def _as_the_model_sees(unit: Unit) -> Hashable:
    """A key that units share if one translation serves them all."""
    nodes = [
        n if isinstance(n, str) else (n.role, n.strength, n.label, n.sample) for n in unit.content
    ]
    return unit.syntax, unit.line_end, *nodes


def _gather(units: Sequence[Unit], batches: Sequence[_Batch]) -> TranslatedUnits:
    translated = TranslatedUnits()
    warnings: dict[Unit, Sequence[TextWarning]] = {}
    for batch in batches:
        for (first, *others), result in zip(batch.units.values(), batch.results, strict=True):
            translated.model = translated.model or result.model
            translated.contents[first] = result.content
            for unit in others:
                translated.contents[unit] = with_marks_of(
                    unit.content, result.content, first.content
                )
            warnings |= dict.fromkeys((first, *others), result.warnings)
            if result.segments:
                translated.segments |= dict.fromkeys((first, *others), result.segments)
    for unit in filter(warnings.get, units):
        translated.warnings[unit] = [replace(each, place=unit.place) for each in warnings[unit]]
    return translated
