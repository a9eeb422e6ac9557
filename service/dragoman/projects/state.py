"""The one file in which a project remembers what it wrote, and from what."""

import glob
import logging
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from dragoman.common.atomic import atomic_stream
from dragoman.common.copies import keep_a_copy
from dragoman.common.files import read_bytes
from dragoman.common.languages import standard_tag
from dragoman.errors import InputError
from dragoman.formats.catalogues.language_labels import find_variety
from dragoman.projects.fingerprints import file_digest
from dragoman.projects.outputs import STATE_NAME, Output
from dragoman.projects.records import OutputRecord
from dragoman.projects.state_format import VERSION, State, parse, read_state, write_state
from dragoman.projects.state_version_1 import read_version_1

logger = logging.getLogger("dragoman.projects")


class StateFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.is_damaged = False
        self._saved = read_bytes(path).replace(b"\r\n", b"\n") if path.exists() else b""
        state = self._read() if self._saved.strip() else State()
        # By output. Where a merge has left several of a language, the file shows which one holds.
        self.records: dict[str, list[OutputRecord]] = {}
        for record in state.records:
            self.records.setdefault(record.output, []).append(record)
        for record, replaces in state.pending:
            if _took_effect(replaces, self.locate(record.output)):
                self.put(record)

    def name_of(self, path: Path) -> str:
        return Path(os.path.relpath(path, self.path.parent)).as_posix()

    def locate(self, name: str) -> Path:
        return Path(os.path.normpath(self.path.parent / name))

    def heading(self, output: Output) -> OutputRecord:
        """Begin a record, with the names of its files."""
        return OutputRecord(self.name_of(output.path), self.name_of(output.source), output.target)

    def records_of(self, output: Output) -> list[OutputRecord]:
        """Those of its file, but for other languages that share it."""
        records = self.records.get(self.name_of(output.path), [])
        tags = [standard_tag(each.target) for each in records if each.is_shared]
        own = find_variety(standard_tag(output.target), tags) if tags else None
        return [each for each in records if not each.is_shared or standard_tag(each.target) == own]

    def all_records(self) -> list[OutputRecord]:
        return [record for _, records in sorted(self.records.items()) for record in records]

    def put(self, record: OutputRecord) -> None:
        earlier = self.records.get(record.output, []) if record.is_shared else []
        others = (each for each in earlier if each.is_shared and not _replaces(record, each))
        self.records[record.output] = sorted([record, *others], key=lambda e: e.target.lower())

    def tidy(self) -> None:
        """Forget outputs that are gone, and what was set aside and is back in a file."""
        present = {name for name in self.records if self.locate(name).exists()}
        back = {
            (record.target, each.identity, each.digests)
            for record in self.all_records()
            for each in record.passages
            if each.is_peoples and record.output in present
        }
        for record in self.all_records():
            for item in record.set_aside:
                passage = item.existing.record
                if (record.target, passage.identity, passage.digests) in back:
                    record.entries.remove(item)
        for name in self.records.keys() - present:
            self.records[name] = [
                OutputRecord(
                    name, "", record.target, is_shared=record.is_shared, entries=[*record.set_aside]
                )
                for record in self.records[name]
                if record.set_aside
            ]

    def save(self, pending: list[tuple[OutputRecord, str | None]] | None = None) -> None:
        """Write the state, unless it is as it was."""
        text = write_state(State(self.all_records(), pending or []))
        if text == self._saved or not (self.records or pending or self._saved):
            return
        if self.is_damaged:
            logger.info("The damaged state is now %s.", keep_a_copy(self.path))
            self.is_damaged = False
        with atomic_stream(self.path) as stream:
            stream.write(text)
        self._saved = text

    def _read(self) -> State:
        try:
            fields = parse(self._saved.decode("utf-8-sig"))
            version = fields.get("version") if isinstance(fields, dict) else None
        except ValueError:
            # Whatever else `--state` names is not ours to replace.
            stated = re.search(rb'"version": (\d+),\s*"(?:records|outputs)"', self._saved)
            fields, version = {}, stated and int(stated[1])
            self.is_damaged = bool(stated) or self.path.name == STATE_NAME
        if isinstance(version, int) and version > VERSION:
            raise InputError(f"{self.path} was written by a newer Dragoman; upgrade this one")
        if version not in (1, VERSION) and not self.is_damaged:
            raise InputError(f"{self.path} is not a project's state file")
        with suppress(LookupError, TypeError, AttributeError, ValueError):
            if not self.is_damaged:
                return read_version_1(fields) if version == 1 else read_state(fields)
        self.is_damaged = True
        return State()


def staging_path(output: Path) -> Path:
    """Where an output's next version waits until the state knows of it."""
    output = output.resolve()  # write through a symbolic link, not over it
    return output.with_name(f".{output.name}.partial")


@contextmanager
def locked(path: Path, *, wait: bool = False) -> Iterator[None]:
    """Keep a second run away. The lock lies beside the state, which is all that two runs share."""
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(lock_path := path.with_name(f".{path.name.lstrip('.')}.lock"), mode=0o666)
    while True:
        with lock_path.open("a") as opened:
            try:
                lock.acquire(blocking=wait)
            except Timeout:
                raise InputError(f"another run is at work on {path}") from None
            if os.fstat(opened.fileno()).st_nlink:
                break
        lock.release()  # the run before has removed the file, and the next may have another
    try:
        for left_by_a_kill in path.parent.glob(f".{glob.escape(path.name)}.*.partial"):
            left_by_a_kill.unlink()
        yield
    finally:
        with suppress(OSError):  # Windows removes it on release
            lock_path.unlink()
        lock.release()


def _replaces(new: OutputRecord, old: OutputRecord) -> bool:
    """A record without a source names its language as the file does, perhaps `pt-BR` for `pt`."""
    tag, old_tag = standard_tag(new.target), standard_tag(old.target)
    return tag == old_tag or bool(not old.source and find_variety(tag, [old_tag]))


def _took_effect(replaces: str | None, output: Path) -> bool:
    return file_digest(output) != replaces and not staging_path(output).exists()


def have_git_keep_both_sides(state: Path) -> None:
    """Two branches that each add a file add lines at one place, which Git takes for a conflict."""
    folder = state.resolve().parent
    attributes = folder / ".gitattributes"
    if not any((each / ".git").exists() for each in (folder, *folder.parents)):
        return
    rules, name = read_bytes(attributes) if attributes.exists() else b"", os.fsencode(state.name)
    if (pattern := name.replace(b" ", b"[[:space:]]")) not in rules:
        line_end = b"\n" if rules and not rules.endswith(b"\n") else b""
        with atomic_stream(attributes) as stream:
            stream.write(rules + line_end + b"/" + pattern + b" merge=union\n")
        logger.info("%s now has Git merge the state by itself.", attributes)
