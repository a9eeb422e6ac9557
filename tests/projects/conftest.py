import os
import subprocess
from pathlib import Path

import pytest

from dragoman.cli import translating
from dragoman.cli.main import run
from tests.support.capitals import Capitals


def git(*arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    environment = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
    command = ["git", *identity, *arguments]
    return subprocess.run(
        command, env=environment, check=True, capture_output=True, text=True
    ).stdout


class Folder:
    """A project in `docs/en`, translated into capitals by the real command."""

    def __init__(self, capsys):
        self.model = Capitals()
        self._capsys = capsys

    def write(self, name, text):
        path = Path("docs", name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())

    def read(self, name):
        return Path("docs", name).read_bytes().decode()

    def edit(self, name, old, new):
        assert old in self.read(name)
        self.write(name, self.read(name).replace(old, new, 1))

    def snapshot(self, folder="."):
        return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}

    def printed(self):
        return self._capsys.readouterr().out

    def run(self, *options, to="de", expect=0):
        """Returns the passages that were translated."""
        self.model.seen.clear()
        code = run(
            ["translate", "docs/en", "--from", "en", "--to", to, "-o", "docs/{lang}", *options]
        )
        self.output, self.errors = self._capsys.readouterr()
        assert code == expect, self.errors
        return list(self.model.seen)


@pytest.fixture
def project(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    folder = Folder(capsys)
    monkeypatch.setattr(translating, "service_for", folder.model.opened)
    return folder
