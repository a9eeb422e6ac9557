"""The warnings of one `dragoman translate`: printed, and perhaps reported or held against it."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from dragoman.cli.console import warn
from dragoman.cli.streams import write_output
from dragoman.errors import DragomanError
from dragoman.text.results import TextWarning


@dataclass
class WarningLog:
    names_files: bool = False  # whether the command has several, so that a warning must say which
    _entries: list[dict[str, str | None]] = field(default_factory=list)

    def add(self, file: str, target: str | None, warnings: Iterable[TextWarning]) -> None:
        for each in warnings:
            where = [f"{file} ({target})" if target else file] if self.names_files else []
            advice = "; if that is wrong, use --encoding" * (each.code == "encoding_guessed")
            message = f"{each.message}{advice} ({each.code})"
            warn(": ".join(filter(None, [*where, each.place, message])))
            self._entries.append(
                {
                    "file": file,
                    "target": target,
                    "place": each.place,
                    "code": each.code,
                    "message": each.message,
                }
            )

    def write_report(self, path: Path) -> None:
        write_output(path, json.dumps(self._entries, ensure_ascii=False, indent=2) + "\n")

    def fail_if_any(self) -> None:
        if count := len(self._entries):
            raise DragomanError(f"--strict allows no warnings, and there {_were(count)}")


def _were(count: int) -> str:
    return "was 1" if count == 1 else f"were {count}"
