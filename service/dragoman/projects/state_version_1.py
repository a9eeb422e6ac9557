"""Reads a state of version 1. It has the same digests, but none of words or sentences."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from dragoman.projects.records import Author, Existing, OutputRecord, Passage, SetAside
from dragoman.projects.state_format import State, read_content
from dragoman.text.results import TextWarning
from dragoman.translating.pairing.sketch import Sketch

_DIGEST_LENGTH = 8  # at the start of a line's fingerprint


def read_version_1(fields: Mapping[str, Any]) -> State:
    state = State(
        [_record(name, each) for name, each in fields.get("outputs", {}).items()],
        [
            (_record(n, e["record"]), e.get("replaces"))
            for n, e in fields.get("pending", {}).items()
        ],
    )
    shelves: dict[str, OutputRecord] = {}  # it did not say from which file a correction came
    for name, stored in fields.get("set_aside", {}).items():
        target, format, identity = name.split()
        # It may have been written for the source that replaced this one.
        passage = Passage(identity, stored["form"], Author.MIXED, _lines(stored["lines"]))
        literal = read_content(stored.get("literal") or ()) or None
        existing = Existing(passage, read_content(stored["content"]), literal)
        shelf = shelves.setdefault(target, OutputRecord(f"(set aside in {target})", "", target))
        shelf.entries.append(SetAside(format, existing))
    state.records += shelves.values()
    return state


def _record(name: str, fields: Mapping[str, Any]) -> OutputRecord:
    warnings = defaultdict(list)
    for each in fields.get("warnings", ()):
        warning = TextWarning(each["code"], each["message"], "", each.get("quality"))
        warnings[each["passage"]].append(warning)
    record = OutputRecord(name, fields["source"], fields["target"])
    record.source_digest, record.digest = fields["source_digest"], fields["digest"]
    for identity, form, author, *lines in map(str.split, fields["passages"]):
        passage = Passage(
            identity,
            form,
            Author(author),
            _lines(lines),
            warnings=tuple(dict.fromkeys(warnings[identity])),
            is_scored=fields.get("is_scored", False),
        )
        record.entries.append(passage)
    return record


def _lines(fingerprints: list[str]) -> tuple[Sketch, ...]:
    return tuple(Sketch(each[:_DIGEST_LENGTH], 0, 0) for each in fingerprints)
