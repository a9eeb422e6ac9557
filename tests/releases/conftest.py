import json
import tarfile
from pathlib import Path

import pytest

ARCHIVES = sorted(Path(__file__).parent.glob("*/stored.tar.xz"))
assert ARCHIVES, "no release has been recorded"


def pytest_generate_tests(metafunc):
    """Runs a test on each release from its module's `FIRST_RELEASE` on."""
    first = metafunc.module.FIRST_RELEASE
    archives = [path for path in ARCHIVES if int(path.parent.name) >= first]
    assert archives
    metafunc.parametrize("archive", archives, ids=lambda path: f"release-{path.parent.name}")


@pytest.fixture
def recorded(archive, tmp_path, monkeypatch):
    """What `record.py` noted about a release, with its files in the working directory."""
    monkeypatch.chdir(tmp_path)
    with tarfile.open(archive) as opened:
        opened.extractall(tmp_path, filter="data")
    return json.loads((tmp_path / "record.json").read_text())


@pytest.fixture
def no_gpu(monkeypatch):
    monkeypatch.setattr("torch.cuda.is_available", lambda: False)
