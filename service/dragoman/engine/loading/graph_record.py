"""The record that lies beside a set of graphs: each file's checksum, and the bundle's path."""

import json
from pathlib import Path

from dragoman.common.files import crc32_of

_RECORD = "record.json"


def write_record(folder: Path, bundle: Path) -> None:
    checksums = {file.name: crc32_of(file) for file in sorted(folder.iterdir())}
    record = {"bundle": str(bundle.resolve()), "crc32": checksums}
    (folder / _RECORD).write_text(json.dumps(record, indent=2), encoding="utf-8")


def is_intact(folder: Path) -> bool:
    """Whether the folder has all the recorded files, each as it was written."""
    try:
        checksums = json.loads((folder / _RECORD).read_bytes())["crc32"]
        return bool(checksums) and all(crc32_of(folder / n) == checksums[n] for n in checksums)
    except (OSError, ValueError, LookupError, TypeError):
        return False


def recorded_bundle(folder: Path) -> Path | None:
    """Where the bundle was when the set was built. None if there is no record to read."""
    try:
        return Path(json.loads((folder / _RECORD).read_bytes())["bundle"])
    except (OSError, ValueError, LookupError, TypeError):
        return None
