"""Looks at every output without a model, to find what is out of date and what has moved."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace

from dragoman.errors import InputError
from dragoman.formats.catalogues.language_labels import find_variety
from dragoman.formats.table import format_for_name
from dragoman.projects.assets import asset_changes, update_asset
from dragoman.projects.fingerprints import file_digest
from dragoman.projects.outputs import Output
from dragoman.projects.records import Author, OutputRecord, SetAside
from dragoman.projects.settings import ProjectSettings
from dragoman.projects.shelf import Shelf
from dragoman.projects.sides import Sides
from dragoman.projects.state import StateFile
from dragoman.projects.update import Update
from dragoman.text.results import TextWarning
from dragoman.translating.files.exclusions import Exclusions


@dataclass
class Finding:
    output: Output
    changes: list[str] = field(default_factory=list)  # why it is out of date
    warnings: list[TextWarning] = field(default_factory=list)
    lacks_scores: bool = False


class Survey:
    """It notes people's edits to outputs that are up to date in the state, but saves nothing."""

    def __init__(
        self, outputs: Sequence[Output], state: StateFile, settings: ProjectSettings
    ) -> None:
        self._state, self._settings = state, settings
        self.shelf = Shelf(state.all_records())
        self._departures: dict[Output, tuple[str, set[str]]] = {}  # a format, and identities
        self._follow_renames(outputs)
        self.findings = [self._look_at(output) for output in outputs]
        self.orphans = list(self._orphans({output.target for output in outputs}))

    def shelve_what_has_moved(self) -> None:
        """Gather people's translations for the files that their sources have gone to."""
        for output, (format, identities) in self._departures.items():
            moved = self.shelf.arrivals(output.target, format)
            if moved.isdisjoint(identities):
                continue
            # The output's own turn will report an error.
            with suppress(InputError), ExitStack() as stack:
                sides = Sides(output, self._state.records_of(output), self._settings, stack)
                sides.line_up({}, moved)
                for each in sides.leavers():
                    self.shelf.add(output.target, SetAside(format, each))

    def _look_at(self, output: Output) -> Finding:
        records, heading = self._state.records_of(output), self._state.heading(output)
        if output.is_asset:
            changes = asset_changes(output, records)
            if not changes and len(records) != 1:
                self._state.put(update_asset(output, records, heading).record)
            return Finding(output, changes)
        if self._is_plainly_up_to_date(output, records):
            return Finding(output)
        try:
            with ExitStack() as stack:
                return self._read(Sides(output, records, self._settings, stack), heading)
        except InputError as error:
            return Finding(output, [str(error)])

    def _read(self, sides: Sides, heading: OutputRecord) -> Finding:
        output, format = sides.output, sides.source.format.name
        if format == "android" and not sides.digest and all(e.is_copied for e in sides.identities):
            return Finding(output)  # colours and sizes, which a language inherits
        if sides.is_written:
            changed = [slot for slot in sides.slots if not slot.has_same_source]
            new = (
                s.identity for s in changed if s.unit and not (s.is_edited and sides.is_catalogue)
            )
            self.shelf.arrivals(output.target, format).update(new)
            self._departures[output] = format, {s.record.identity for s in changed if s.record}
            self._note_former_sources(sides)
            is_checked = self._settings.recall and sides.exists
            warnings = Update(sides, Shelf()).warnings() if is_checked else []
            return Finding(output, sides.changes or ["it was asked for"], warnings)
        result = Update(sides, self.shelf).finish(heading)
        self._state.put(result.record)
        lacks_scores = any(each.lacks_score for each in result.record.passages)
        return Finding(output, [], result.warnings * self._settings.recall, lacks_scores)

    def _note_former_sources(self, sides: Sides) -> None:
        """Record what a file's other languages translate, before its sources are overwritten."""
        document, state = sides.source.document, self._state
        settings = replace(self._settings, source=sides.languages[0], force=False, anew=False)
        for language in document.held_languages if document.former_sources else ():
            other = replace(sides.output, target=language)
            if state.records_of(other) or find_variety(language, [sides.languages[0]]):
                continue
            with suppress(InputError), ExitStack() as stack:
                slots = Sides(other, [], settings, stack).slots
                if passages := [slot.record for slot in slots if slot.record]:
                    # Without a source, since the rest of the language is yet to be adopted.
                    heading = replace(state.heading(other), source="", is_shared=True)
                    state.put(replace(heading, entries=[*passages]))

    def _is_plainly_up_to_date(self, output: Output, records: Sequence[OutputRecord]) -> bool:
        """Archives are slow to read, and have digests."""
        settings = self._settings
        if len(records) != 1 or settings.recall or settings.retranslate or settings.anew:
            return False
        record = records[0]
        has_copies = any(each.author is Author.COPY for each in record.passages)
        has_rows = any(each.place for each in record.fixtures)
        columns_count = has_rows and (has_copies or settings.exclusions != Exclusions())
        return (
            bool(record.digest and record.format and not columns_count)
            and record.target == output.target
            and record.digest == file_digest(output.path)
            and record.source_digest == file_digest(output.source)
        )

    def _orphans(self, targets: set[str]) -> Iterator[Output]:
        """Outputs in this run's languages whose source is gone. They are left as they are."""
        locate = self._state.locate
        for record in self._state.all_records():
            output = Output(locate(record.source), locate(record.output), record.target)
            if record.target in targets and output.path.exists() and not output.source.exists():
                format = record.format or format_for_name(output.path).name
                self._departures[output] = format, {each.identity for each in record.passages}
                yield output

    def _follow_renames(self, outputs: Sequence[Output]) -> None:
        """Give an unknown output the record of a missing one, whose passages it shares."""
        state = self._state
        lost = [
            r for r in state.all_records() if r.passages and not state.locate(r.output).exists()
        ]
        for output in outputs if lost else ():
            if output.is_asset or state.records_of(output) or not output.path.exists():
                continue
            with suppress(InputError), ExitStack() as stack:
                sides = Sides(output, [], replace(self._settings, force=False, anew=False), stack)
                held = (
                    sides.sketch(e.content)[0].digest for e in sides.source.document.held.values()
                )
                known = {*sides.identities.values(), *sides.lines.sketches, *held}
                shared = Counter(
                    index
                    for index, record in enumerate(lost)
                    if record.target == output.target
                    for each in record.passages
                    if known.intersection((each.identity, *each.digests))
                )
                for index, count in shared.most_common(1):
                    if 2 * count >= len(lost[index].passages):
                        record = lost.pop(index)
                        heading = state.heading(output)
                        for each in state.records.pop(record.output, ()):
                            if each.is_shared:  # the file's other languages come along
                                source = each.source and heading.source
                                state.put(replace(each, output=heading.output, source=source))
                        state.put(replace(record, output=state.name_of(output.path)))
