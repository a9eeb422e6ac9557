"""The warnings of one `dragoman translate`: printed, and perhaps reported or held against it."""

import json
import logging
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from dragoman.cli.console import note, warn
from dragoman.cli.streams import write_output
from dragoman.errors import DragomanError
from dragoman.text.results import TextWarning

logger = logging.getLogger(__name__)

_NO_VERDICT = "too_short_to_judge"  # says nothing against a translation
# What a project's merge has decided. They are reported, but ask nothing of anyone.
_NOTES = ("changed_on_both_sides", "source_retouched", "set_aside", "guess_replaced")


class _Logged(NamedTuple):
    file: str
    target: str | None
    warning: TextWarning

    @property
    def rank(self) -> tuple[bool, bool, float]:
        """The sort key: doubtful sentences first, from the lowest score up."""
        quality = self.warning.quality
        return self.warning.code == _NO_VERDICT, quality is None, quality or 0

    @property
    def fields(self) -> dict[str, object]:
        warning = self.warning
        return {
            "file": self.file,
            "target": self.target,
            "place": warning.place,
            "code": warning.code,
            "message": warning.message,
            **({} if warning.quality is None else {"quality": warning.quality}),
        }


@dataclass
class WarningLog:
    names_files: bool = False  # whether the command has several, so that a warning must say which
    _entries: list[_Logged] = field(default_factory=list)

    def add(self, file: str, target: str | None, warnings: Iterable[TextWarning]) -> None:
        where = [f"{file} ({target})" if target else file] if self.names_files else []
        for each in warnings:
            self._entries.append(_Logged(file, target, each))
            if each.code != _NO_VERDICT:
                advice = "; if that is wrong, use --encoding" * (each.code == "encoding_guessed")
                message = f"{each.message}{advice} ({each.code})"
                show = note if each.code in _NOTES else warn
                show(": ".join(filter(None, [*where, each.place, message])))

    def sum_up(self) -> None:
        if count := sum(each.warning.code == _NO_VERDICT for each in self._entries):
            logger.info("Sentences too short to judge: %d.", count)

    def write_report(self, path: Path) -> None:
        entries = [each.fields for each in sorted(self._entries, key=lambda each: each.rank)]
        write_output(path, json.dumps(entries, ensure_ascii=False, indent=2) + "\n")

    def fail_if_any(self) -> None:
        if count := sum(each.warning.code not in (_NO_VERDICT, *_NOTES) for each in self._entries):
            were = "was 1" if count == 1 else f"were {count}"
            raise DragomanError(f"--strict allows no warnings, and there {were}")
