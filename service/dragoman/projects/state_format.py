"""The text of a state file, which is JSON that Git can merge.

Git merges two changes if an unchanged line lies between them. So the state is one list, in which
an output's entries have the order of the file, each in a line between its label and a blank line.
Two changes then touch here only if they touch in the files. Outputs are spread by their sources'
names over numbered sections, which are always there, so that two new files seldom meet.

Every line ends with a comma, so the file is still valid with both sides of a conflict in it.
An archive never merges, and has all its entries in one line.
"""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from string import ascii_letters, digits
from typing import Any

from dragoman.projects.records import (
    Author,
    Entry,
    Existing,
    Fixture,
    OutputRecord,
    Passage,
    Sentence,
    SetAside,
)
from dragoman.text.core.content import Content, Role, markup
from dragoman.text.results import TextWarning
from dragoman.translating.pairing.sketch import Sketch, digest

VERSION = 2

_Fields = Mapping[str, Any]

_SECTIONS = 256
_CONFLICT_MARKER = re.compile(r"^(?:<{7}|={7}|>{7}|\|{7}).*\n", re.MULTILINE)
_DIGITS = digits + ascii_letters + "+/"  # two of them spell the twelve bits of a word's hash
_SPELLINGS = [first + second for first in _DIGITS for second in _DIGITS]
_HASHES = {spelling: value for value, spelling in enumerate(_SPELLINGS)}
_HEADING = ("output", "source", "target", "language", "format", "encoding", "is_shared")


@dataclass
class State:
    records: list[OutputRecord] = field(default_factory=list)  # a merge can leave two of one output
    # The records of files that were about to be written, each with the digest of what was there.
    pending: list[tuple[OutputRecord, str | None]] = field(default_factory=list)


def write_state(state: State) -> bytes:
    sections = [[f"{number},\n"] for number in range(_SECTIONS)]
    for record in state.records:
        sections[int(digest(record.source, 4), 16) % _SECTIONS] += _lines(record)
    pending = (
        _line("pending", {"pending": _whole(e), "replaces": old}) for e, old in state.pending
    )
    body = "".join(chain(*sections, pending))
    # A file's name may be no Unicode, and Python's escape for that is JSON's too.
    return f'{{"version": {VERSION}, "records": [\n{body}null]}}\n'.encode(
        errors="backslashreplace"
    )


def parse(text: str) -> Any:
    """Parse JSON, with both sides of any conflict that Git has left in it."""
    return json.loads(_CONFLICT_MARKER.sub("", text))


def read_state(fields: _Fields) -> State:
    """Raises `LookupError`, `TypeError`, `AttributeError` or `ValueError` if it is damaged."""
    state, label = State(), ""
    for line in fields["records"]:
        if not isinstance(line, dict):
            label = str(line)
        elif "pending" in line:
            state.pending.append((_read_record(line["pending"]), line["replaces"]))
        elif "output" in line:
            state.records.append(_read_record(line))
        elif state.records:
            state.records[-1].entries.append(_read_entry({"label": label} | line))
    return state


def read_content(stored: Sequence[Any]) -> Content:
    return [node if isinstance(node, str) else markup(Role[node[0]], node[1]) for node in stored]


def _lines(record: OutputRecord) -> Iterator[str]:
    yield _line(
        record.output, _whole(record if record.source_digest else replace(record, entries=[]))
    )
    for entry in () if record.source_digest else record.entries:
        fields = dict(_entry_fields(entry))
        yield _line(fields.pop("label", "-"), fields)


def _line(label: str, fields: _Fields) -> str:
    return "".join(json.dumps(each, ensure_ascii=False) + ",\n" for each in (label, fields)) + "\n"


def _whole(record: OutputRecord) -> _Fields:
    fields = {name: getattr(record, name) for name in (*_HEADING, "source_digest", "digest")}
    return _filled({**fields, "entries": [_entry_fields(each) for each in record.entries]})


def _read_record(fields: _Fields) -> OutputRecord:
    texts = {"source": ""} | {n: str(value) for n, value in fields.items() if n != "entries"}
    is_shared = bool(texts.pop("is_shared", ""))
    entries = [_read_entry(each) for each in fields.get("entries", ())]
    return OutputRecord(**texts, is_shared=is_shared, entries=entries)


def _entry_fields(entry: Entry) -> _Fields:
    if isinstance(entry, Fixture):
        return _filled({"fixture": " ".join((entry.digest, *entry.lines)), "place": entry.place})
    if isinstance(entry, Passage):
        return _passage_fields(entry)
    content, literal = entry.existing.content, entry.existing.literal or ()
    text = {"content": _stored(content), "literal": _stored(literal)}
    return _filled({"set_aside": entry.format, **_passage_fields(entry.existing.record), **text})


def _read_entry(fields: _Fields) -> Entry:
    if "fixture" in fields:
        digest, *lines = fields["fixture"].split()
        return Fixture(digest, tuple(lines), fields.get("place", ""))
    if "set_aside" not in fields:
        return _read_passage(fields)
    content, literal = (read_content(fields.get(name, ())) for name in ("content", "literal"))
    return SetAside(fields["set_aside"], Existing(_read_passage(fields), content, literal or None))


def _passage_fields(passage: Passage) -> _Fields:
    is_one = [each.wording for each in passage.sentences] == [passage.wording]
    fields = {
        "passage": f"{passage.identity} {passage.form}",
        "by": passage.author,
        "sentences": " ".join(f"{each.wording}:{each.length}" for each in passage.sentences),
        "wording": "" if is_one else passage.wording,
        "lines": " ".join(f"{e.digest}:{e.length}:{_spelt(e.words)}" for e in passage.lines),
        "draft": _spelt(passage.draft),
        "lead": passage.lead,
        "links": " ".join(passage.links),
        "replaced": passage.replaced,
        "label": passage.label,
        "scored": passage.is_scored,
        "warnings": [[each.code, each.message, each.quality] for each in passage.warnings],
    }
    return _filled(fields)


def _read_passage(fields: _Fields) -> Passage:
    identity, form = fields["passage"].split()
    sentences = tuple(Sentence(each, int(n)) for each, n in _split(fields, "sentences"))
    lines = _split(fields, "lines")
    return Passage(
        identity,
        form,
        Author(fields["by"]),
        tuple(Sketch(digest, int(length), _words(words)) for digest, length, words in lines),
        wording=fields.get("wording") or "".join(each.wording for each in sentences),
        sentences=sentences,
        lead=fields.get("lead", ""),
        links=tuple(fields.get("links", "").split()),
        draft=_words(fields.get("draft", "")),
        replaced=fields.get("replaced", ""),
        warnings=tuple(TextWarning(c, text, "", q) for c, text, q in fields.get("warnings", ())),
        is_scored=fields.get("scored", False),
        label=fields.get("label", ""),
    )


def _split(fields: _Fields, name: str) -> Iterator[list[str]]:
    return (each.split(":") for each in fields.get(name, "").split())


def _spelt(words: int) -> str:
    spellings = []
    while words:
        spellings.append(_SPELLINGS[highest := words.bit_length() - 1])
        words ^= 1 << highest
    return "".join(spellings)


def _words(spelt: str) -> int:
    return sum(1 << _HASHES[spelt[at : at + 2]] for at in range(0, len(spelt), 2))


def _stored(content: Content) -> list[Any]:
    return [node if isinstance(node, str) else [node.role.name, node.raw] for node in content]


def _filled(fields: _Fields) -> _Fields:
    return {name: value for name, value in fields.items() if value}
