"""Finds each source passage's translation in an output that people may have edited."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from dragoman.formats.document import Unit
from dragoman.formats.prepared_file import PreparedFile
from dragoman.projects.fingerprints import form, identity, line_fingerprint, outline_digest
from dragoman.projects.line_pairing import pair_lines
from dragoman.projects.state import OutputRecord, PassageRecord
from dragoman.text.core.content import Content, detached, merged


@dataclass(frozen=True)
class Existing:
    """A passage's translation as it stands in an output."""

    record: PassageRecord
    content: Content
    literal: Content | None = None  # the same as it is spelt, in a text format


@dataclass
class Findings:
    passages: list[Existing] = field(default_factory=list)
    stray_edits: list[str] = field(default_factory=list)  # places of edits that are no passage's


def find_in_document(record: OutputRecord, output: PreparedFile, *, is_edited: bool) -> Findings:
    """Pairs the output's lines with those written. Added lines join the passage before."""
    passages = [PassageRecord.parse(each) for each in record.passages]
    written = [line for passage in passages for line in passage.lines]
    owners = [index for index, passage in enumerate(passages) for _ in passage.lines]
    lines = output.document.lines()
    current = [line_fingerprint(line.content) for line in lines]
    is_exact = output.document.reads_back_exactly
    if is_edited and not is_exact:  # a correction cannot be told from a misreading
        return Findings(stray_edits=["whole file"])
    is_as_written = is_exact and not is_edited and _line_up(written, current)
    if not is_as_written:
        origins = {new: old for old, new in pair_lines(written, current).items()}
    else:
        origins = {index: index for index in range(len(current))}

    findings = Findings()
    owned: list[list[int]] = [[] for _ in passages]
    owner, latest = None, -1
    for index, line in enumerate(lines):
        previous, owner = owner, owners[origins[index]] if index in origins else owner
        can_join = line.gap is not None
        if owner is None or (owned[owner] and not (can_join and owner == previous)):
            findings.stray_edits.append(line.place)
            owner = None
            continue
        if owner < latest:  # moved by hand, and the source's order will undo that
            findings.stray_edits.append(line.place)
        latest = owner
        owned[owner].append(index)
    for passage, indices in zip(passages, owned, strict=True):
        fingerprints = tuple(current[index] for index in indices)
        if is_edited or is_as_written or fingerprints == passage.lines:
            is_corrected = passage.is_corrected or (is_edited and fingerprints != passage.lines)
            passage = passage._replace(is_corrected=is_corrected, lines=fingerprints)
            findings.passages.append(_joined(passage, [lines[index] for index in indices]))
    if outline_digest(output.document) != record.outline:
        findings.stray_edits.append("between the passages")
    return findings if is_edited else Findings(findings.passages)


def find_in_catalogue(
    record: OutputRecord, units: Sequence[Unit], output_units: Sequence[Unit]
) -> Findings:
    """Finds translations by key. Only `output_units` know the keys that the source has lost."""
    by_key = {form(unit): unit.previous for unit in units if unit.previous is not None}
    others = {form(unit): unit for unit in output_units}
    findings = Findings()
    for passage in map(PassageRecord.parse, record.passages):
        content = by_key.get(passage.form)
        # The units of a file that holds both languages are source text, and not translations.
        if (
            not content
            and (other := others.get(passage.form))
            and identity(other) != passage.identity
        ):
            content = other.content
        if content:
            lines = (line_fingerprint(content),)
            is_corrected = passage.is_corrected or lines != passage.lines
            passage = passage._replace(is_corrected=is_corrected, lines=lines)
            findings.passages.append(Existing(passage, detached(content)))
    return findings


def _line_up(written: Sequence[str], current: Sequence[str]) -> bool:
    """False if the file is now read in other lines, or in another order, as by a later release.

    A line may still differ from its record, since writing can escape or trim its text.
    """
    differing = [pair for pair in zip(written, current, strict=False) if pair[0] != pair[1]]
    have_moved = {old for old, _ in differing} & {new for _, new in differing}
    return len(written) == len(current) and not have_moved


def _joined(record: PassageRecord, lines: Sequence[Unit]) -> Existing:
    content: Content = []
    literal: Content = []
    for line in lines:
        gap = (line.gap or ()) if content else ()
        content = [*content, *gap, *line.content]
        literal = [*literal, *gap, *(line.literal or ())]
    is_spelt = all(line.literal is not None for line in lines)
    return Existing(record, merged(detached(content)), detached(literal) if is_spelt else None)
