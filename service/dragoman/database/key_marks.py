"""Records outside a database that it has held keys, so that its loss opens no server."""

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from dragoman.common.atomic import atomic_file


@dataclass(frozen=True)
class KeyMarks:
    """Files on as many disks as we know of. Each holds the time at which a key was last made."""

    files: tuple[Path, ...]

    def latest(self) -> float | None:
        """That time, or None if the database is not known to have held keys."""
        return max((time for time in map(_read, self.files) if time is not None), default=None)

    def record(self, time: float) -> None:
        for file in self.files:
            if (_read(file) or 0) < time:
                with suppress(OSError):  # a server may run on a read-only disk
                    file.parent.mkdir(parents=True, exist_ok=True)
                    with atomic_file(file) as temporary:
                        temporary.write_text(repr(time))


def _read(file: Path) -> float | None:
    try:
        return float(file.read_text())
    except (OSError, ValueError):
        return 0 if os.path.lexists(file) else None
