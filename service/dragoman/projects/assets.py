"""Copies a folder's pictures and other files to each language, but not over a person's own."""

from collections.abc import Sequence
from dataclasses import replace

from dragoman.common.files import read_bytes
from dragoman.projects.fingerprints import bytes_digest, file_digest
from dragoman.projects.outputs import Output
from dragoman.projects.records import OutputRecord
from dragoman.projects.update import Result
from dragoman.text.results import TextWarning

FORMAT = "copy"


def asset_changes(output: Output, records: Sequence[OutputRecord]) -> list[str]:
    if not output.path.exists():
        return ["it is missing"]
    digest = file_digest(output.source)
    is_known = any(each.source_digest == digest and each.format == FORMAT for each in records)
    return ["its source has changed"] if records and not is_known else []


def update_asset(output: Output, records: Sequence[OutputRecord], heading: OutputRecord) -> Result:
    data, current = read_bytes(output.source), file_digest(output.path)
    digest = bytes_digest(data)
    result = Result(replace(heading, format=FORMAT, source_digest=digest))
    result.record.entries += [item for each in records for item in each.set_aside]
    was_translated = any(each.passages for each in records)
    if current == digest or not asset_changes(output, records):
        return result
    if current is None or was_translated or any(e.source_digest == current for e in records):
        result.data = data
        result.needs_copy = was_translated and current is not None
    else:
        message = f"it has changed, and {output.path} stays, as it is a person's own version"
        result.warnings.append(TextWarning("changed_on_both_sides", message, "whole file"))
    return result
