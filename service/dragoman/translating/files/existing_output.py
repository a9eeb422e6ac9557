"""Deals with the file that is in a translation's place: a catalogue is merged."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from io import BytesIO
from pathlib import Path

from dragoman.common.files import read_bytes
from dragoman.common.languages import language_name
from dragoman.errors import InputError
from dragoman.formats.prepared_file import PreparedFile, read_file
from dragoman.formats.source_file import SourceFile
from dragoman.text.core.content import text_of
from dragoman.text.results import TextWarning

_FEWEST_WORDS_TO_JUDGE = 20  # different ones


@dataclass(frozen=True)
class Merge:
    prepared: PreparedFile
    output: Path
    earlier: bytes | None = None  # the catalogue that it is merged into
    is_outdated: bool = False  # whether that has translations of former sources

    def holds_the_output(self) -> bool:
        """Whether what has been written holds all that the output has now."""
        previous, document = self.prepared.file.previous, self.prepared.document
        is_whole = previous and not (previous.warnings or document.displaced or self.is_outdated)
        return bool(is_whole) and read_bytes(self.output) == self.earlier


def merge_with(prepared: PreparedFile, source: Path | None, output: Path) -> Merge:
    """Reads a catalogue again, with the translation that is at `output`, if there is one."""
    is_there = prepared.format.is_catalogue and output.is_file() and output.stat().st_size
    if not is_there or (source and source.samefile(output)):
        return Merge(prepared, output)
    file, earlier = prepared.file, read_bytes(output)
    previous = SourceFile(
        stream=BytesIO(earlier), name=str(output), source=file.target, target=file.target
    )
    try:
        merging = read_file(replace(file, previous=previous), prepared.format.name)
    except InputError as error:
        message = f"all was translated anew, as the existing output cannot be merged: {error}"
        file.warnings.append(TextWarning("replaced", message, "whole file"))
        return Merge(prepared, output)
    merging.file.warnings.extend(w for w in file.warnings if w not in merging.file.warnings)
    merging.file.warnings.extend(check_for_a_third_language(merging))
    changed = merging.document.former_sources
    outdated = [unit for unit in merging.document.units if unit.previous and unit.key in changed]
    for unit in outdated:
        message = f"its source has changed, so “{text_of(unit.previous or ())}” was replaced"
        merging.file.warnings.append(TextWarning("replaced", message, unit.place))
        unit.previous = None
    return Merge(merging, output, earlier, is_outdated=bool(outdated))


def check_for_a_third_language(merging: PreparedFile) -> Iterator[TextWarning]:
    """Most catalogues don't name their language. Close ones look alike, so this only warns."""
    from dragoman.text.detection import detect, is_in_another_language

    languages = merging.file.source, merging.file.target
    kept = "\n".join(text_of(unit.previous) for unit in merging.document.units if unit.previous)
    if len(set(filter(str.isalpha, kept.split()))) < _FEWEST_WORDS_TO_JUDGE:
        return
    if all(is_in_another_language(kept, language) for language in languages):
        name = language_name(detect(kept, languages)[0].language)
        message = f"the messages that were kept from the existing output seem to be in {name}"
        yield TextWarning("uncertain_language", message, "whole file")
