import json
import tarfile
from dataclasses import dataclass
from pathlib import Path

import pytest

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/offered.txt"))
assert RELEASES, "no release has been recorded"


@dataclass(frozen=True)
class Release:
    """What `record.py` recorded."""

    folder: Path

    def offered(self, kind):
        lines = (self.folder / "offered.txt").read_text().splitlines()
        facts = {line for line in lines if line.startswith(f"{kind} ")}
        assert facts
        return facts

    def unpack(self, into):
        with tarfile.open(self.folder / "stored.tar.xz") as archive:
            archive.extractall(into, filter="data")
        return json.loads((into / "record.json").read_text())


@pytest.fixture(scope="session", params=RELEASES, ids=lambda path: f"release-{path.name}")
def release(request):
    return Release(request.param)
