"""The one file in which a project remembers what it wrote, and from what."""

import glob
import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from tempfile import gettempdir
from typing import Annotated, NamedTuple

from filelock import FileLock, Timeout
from pydantic import BaseModel, Field, ValidationError

from dragoman.common.files import atomic_stream, read_text
from dragoman.common.validation import describe_error
from dragoman.errors import InputError
from dragoman.projects.fingerprints import file_digest
from dragoman.text.core.content import Role
from dragoman.text.results import TextWarning

VERSION = 1

_HEX = "(?:[0-9a-f]{2})+"
_RoleName = Annotated[str, Field(pattern=f"^({'|'.join(role.name for role in Role)})$")]
# Text, or a mark as its role and its spelling.
StoredContent = list[str | tuple[_RoleName, str]]


class PassageRecord(NamedTuple):
    """One source passage and its translation, by the digests of `fingerprints.py`."""

    identity: str
    form: str
    is_corrected: bool
    lines: tuple[str, ...]  # of the translation; none if a person has deleted it

    def __str__(self) -> str:
        author = "person" if self.is_corrected else "machine"
        return " ".join((self.identity, self.form, author, *self.lines))

    @classmethod
    def parse(cls, text: str) -> "PassageRecord":
        identity, form, author, *lines = text.split()
        return cls(identity, form, author == "person", tuple(lines))


class WarningRecord(BaseModel):
    passage: str  # its identity; empty for a warning about the file
    code: str
    message: str
    place: str
    quality: float | None = None

    @classmethod
    def of(cls, passage: str, warning: TextWarning) -> "WarningRecord":
        return cls(passage=passage, **asdict(warning))

    @property
    def warning(self) -> TextWarning:
        return TextWarning(**self.model_dump(exclude={"passage"}))


class OutputRecord(BaseModel):
    source: str  # a path, from the state file's folder
    target: str
    source_digest: str
    digest: str  # of the output as it was written
    outline: str = ""
    is_catalogue: bool = False
    is_scored: bool = False  # whether the quality of all that a model wrote has been estimated
    passages: list[Annotated[str, Field(pattern=f"^{_HEX} {_HEX} (person|machine)( {_HEX})*$")]]
    warnings: list[WarningRecord] = []


class PendingOutput(BaseModel):
    """An output that was about to be replaced when the state was last saved."""

    record: OutputRecord
    replaces: str | None  # the digest of the file that was there


class SetAside(BaseModel):
    """A correction whose source passage is gone for now. It may return, or be in another file."""

    form: str
    lines: list[Annotated[str, Field(pattern=f"^{_HEX}$")]]
    content: StoredContent
    literal: StoredContent | None = None


class State(BaseModel):
    version: int = VERSION
    outputs: dict[str, OutputRecord] = {}  # by path, from the state file's folder
    pending: dict[str, PendingOutput] = {}
    set_aside: dict[str, SetAside] = {}  # by "language format identity"


class StateFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.state = self._read() if path.exists() else State()
        self.was_interrupted = bool(self.state.pending)
        for name, pending in self.state.pending.items():
            if _took_effect(pending, self.locate(name)):
                self.state.outputs[name] = pending.record
        self.state.pending.clear()

    def name_of(self, path: Path) -> str:
        return Path(os.path.relpath(path, self.path.parent)).as_posix()

    def locate(self, name: str) -> Path:
        return Path(os.path.normpath(self.path.parent / name))

    def save(self) -> None:
        """A passage has a line of its own, and files are in order, so that changes merge."""
        self.state.outputs = dict(sorted(self.state.outputs.items()))
        fields = {"version": VERSION, **self.state.model_dump(exclude_defaults=True)}
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with atomic_stream(self.path) as stream:
            stream.write(json.dumps(fields, ensure_ascii=False, indent=1).encode() + b"\n")

    def _read(self) -> State:
        try:
            fields = json.loads(read_text(self.path))
            version = fields.get("version") if isinstance(fields, dict) else None
            if isinstance(version, int) and version > VERSION:
                raise InputError(f"{self.path} was written by a newer Dragoman; upgrade this one")
            if version != VERSION:
                raise InputError(f"{self.path} is not a project's state file")
            return State.model_validate(fields)
        except json.JSONDecodeError as error:
            reason = f"line {error.lineno} is not JSON, as after a merge with conflicts"
        except ValidationError as error:
            reason = describe_error(error)
        raise InputError(f"{self.path} is damaged: {reason}; restore it from version control")


def staging_path(output: Path) -> Path:
    """Where an output's next version waits until the state knows of it."""
    output = output.resolve()  # write through a symbolic link, not over it
    return output.with_name(f".{output.name}.partial")


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Keeps a second run away from the project. The lock lies outside version control."""
    name = hashlib.sha256(os.fsencode(path.resolve())).hexdigest()[:16]
    lock = FileLock(Path(gettempdir()) / f"dragoman-{name}.lock", mode=0o666)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise InputError(f"another run is at work on {path}") from None
    try:
        for left_by_a_kill in path.parent.glob(f".{glob.escape(path.name)}.*.partial"):
            left_by_a_kill.unlink()
        yield
    finally:
        lock.release()


def _took_effect(pending: PendingOutput, output: Path) -> bool:
    digest = file_digest(output)
    if digest in (pending.record.digest, pending.replaces):
        return digest == pending.record.digest
    return not staging_path(output).exists()  # a person has edited the file since
