"""Parallel text, read as a stream, since a corpus can be larger than memory."""

import gzip
import hashlib
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from dragoman.common.atomic import atomic_stream
from dragoman.common.encodings import decode_stream
from dragoman.errors import InputError

_GZIP_MAGIC = b"\x1f\x8b"


def read_lines(path: Path) -> Iterator[str]:
    """The lines of a plain or gzipped file. Bytes that can't be decoded become U+FFFD.

    Only a line feed ends a line. Web text is full of lone carriage returns and Unicode line
    separators, and breaking at one would misalign every pair after it.
    """
    try:
        with path.open("rb") as file:
            binary = gzip.GzipFile(fileobj=file) if file.peek(2).startswith(_GZIP_MAGIC) else file
            # Unicode only: one damaged byte would make a whole corpus pass for a legacy encoding.
            with decode_stream(
                binary, str(path), legacy="utf-8", errors="replace", newline="\n"
            ) as text:
                for line in text:
                    yield line.rstrip("\r\n")
    except (OSError, EOFError, zlib.error) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"cannot read {path}: {reason}") from None


@dataclass(frozen=True)
class Survey:
    lines: int
    digest: str  # of the text, whatever its encoding, line ends and compression


@dataclass(frozen=True)
class ParallelText:
    source: Path
    target: Path

    def __iter__(self) -> Iterator[tuple[str, str]]:
        return zip(read_lines(self.source), read_lines(self.target), strict=True)

    @cached_property
    def survey(self) -> Survey:
        """Read both files through once, and refuse them if they can't be parallel."""
        source, target = survey_file(self.source), survey_file(self.target)
        if source.lines != target.lines:
            raise InputError(
                f"{self.source} has {source.lines} lines but {self.target} has {target.lines}; "
                "each line must translate the same line of the other file"
            )
        if source.lines == 0:
            raise InputError(f"{self.source} and {self.target} are empty")
        return Survey(source.lines, f"{source.digest}:{target.digest}")


def write_parallel(files: ParallelText, pairs: Iterable[tuple[str, str]]) -> int:
    """Write pairs whose sides hold no line feed, and return how many there were."""
    count = 0
    with atomic_stream(files.source) as sources, atomic_stream(files.target) as targets:
        for source, target in pairs:
            sources.write(source.encode() + b"\n")
            targets.write(target.encode() + b"\n")
            count += 1
    return count


def survey_file(path: Path) -> Survey:
    if path.is_fifo():
        raise InputError(f"{path} is a pipe, and training reads its data more than once")
    digest, lines = hashlib.sha256(), 0
    for line in read_lines(path):
        digest.update(line.encode() + b"\n")
        lines += 1
    return Survey(lines, digest.hexdigest())
