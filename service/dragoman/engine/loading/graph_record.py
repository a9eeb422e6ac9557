"""The record that lies beside a set of graphs: each file's checksum, and the bundle's path."""

import json
import zlib
from pathlib import Path

_RECORD = "record.json"
_CHUNK = 2**18  # stays in the processor's cache


def write_record(folder: Path, bundle: Path) -> None:
    checksums = {file.name: _checksum(file) for file in sorted(folder.iterdir())}
    record = {"bundle": str(bundle.resolve()), "crc32": checksums}
    (folder / _RECORD).write_text(json.dumps(record, indent=2), encoding="utf-8")


def is_intact(folder: Path) -> bool:
    """Whether the folder has all the recorded files, each as it was written."""
    try:
        checksums = json.loads((folder / _RECORD).read_bytes())["crc32"]
        return bool(checksums) and all(_checksum(folder / n) == checksums[n] for n in checksums)
    except (OSError, ValueError, LookupError, TypeError):
        return False


def recorded_bundle(folder: Path) -> Path | None:
    """Where the bundle was when the set was built. None if there is no record to read."""
    try:
        return Path(json.loads((folder / _RECORD).read_bytes())["bundle"])
    except (OSError, ValueError, LookupError, TypeError):
        return None


def _checksum(path: Path) -> int:
    """CRC-32, which is meant for accidents and is quick on every CPU: this runs at each start."""
    checksum = 0
    with path.open("rb", buffering=0) as file:
        while chunk := file.read(_CHUNK):
            checksum = zlib.crc32(chunk, checksum)
    return checksum
