"""The database leaves the cache folder, where release 2 kept it."""

import os
import shutil
import sqlite3
import subprocess
import sys
import tarfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from dragoman.database import moving
from dragoman.database.database import Database
from dragoman.database.exceptions import LostDatabaseError
from dragoman.database.location import locate

WHOLE = [("former", True), ("wiki", False)], ["shop"]  # the memory and the revoking are in the log


@pytest.fixture
def former(user):
    folder = user / "cache/dragoman"
    folder.mkdir(parents=True)
    with tarfile.open(Path(__file__).parents[1] / "releases/2/stored.tar.xz") as archive:
        for name in ("dragoman.db", "dragoman.db-shm", "dragoman.db-wal"):
            (folder / name).write_bytes(archive.extractfile(f"./home/{name}").read())
    return folder / "dragoman.db"


@pytest.fixture
def path(user):
    return user / "data/dragoman/dragoman.db"


def contents(_=None):
    with closing(Database(locate(None))) as database:
        keys = [(key.name, bool(key.revoked)) for key in database.keys.all()]
        return keys, [memory.name for memory in database.memories.all("wiki")]


def assert_moved(former, path):
    assert contents() == WHOLE
    assert former.readlink() == path
    assert [each.name for each in former.parent.iterdir()] == [former.name]
    shutil.rmtree(former.parent)
    assert contents() == WHOLE


def test_it_moves_with_its_log_and_its_permissions(former, path):
    former.chmod(0o600)
    assert locate(None).is_used()
    assert_moved(former, path)
    assert path.stat().st_mode & 0o777 == 0o600


def test_with_a_home_it_stays(former, path, monkeypatch):
    monkeypatch.setenv("DRAGOMAN_HOME", str(former.parent))
    assert contents() == WHOLE
    assert not former.is_symlink() and not path.exists()


def test_servers_that_start_together_move_it_once(former, path):
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(contents, range(4))) == [WHOLE] * 4
    assert_moved(former, path)


def test_it_waits_for_a_server_that_has_it_open(former, path, caplog):
    script = (
        "import sqlite3, sys; c = sqlite3.connect(sys.argv[1], isolation_level=None)\n"
        "for line in sys.stdin: print(c.execute(line).fetchall(), flush=True)"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", script, former], **pipes) as old_server:

        def execute(statement):
            print(statement, file=old_server.stdin, flush=True)
            return old_server.stdout.readline().strip()

        assert execute("SELECT count(*) FROM keys") == "[(2,)]"
        assert contents() == WHOLE
        assert "another process has it open" in caplog.text and not path.exists()
        execute("UPDATE keys SET revoked = 1")
    assert contents()[0] == [("former", True), ("wiki", True)]
    assert former.is_symlink()


@pytest.mark.parametrize("step", ["shutil.copyfileobj", "_flush_folder", "Path.replace"])
def test_a_kill_half_way_loses_nothing(former, path, step):
    script = f"""
import os, sys
from pathlib import Path
from dragoman.database import moving
from dragoman.database.key_marks import KeyMarks
moving.{step} = lambda *_: os._exit(9)
moving.move_database(Path(sys.argv[1]), Path(sys.argv[2]), KeyMarks(()))
"""
    assert subprocess.run([sys.executable, "-c", script, former, path]).returncode == 9
    assert_moved(former, path)


def test_on_a_full_disk_it_is_used_where_it_is(former, path, monkeypatch):
    def full(*_):
        raise OSError(28, os.strerror(28))

    with monkeypatch.context() as patch:
        patch.setattr(moving.shutil, "copyfileobj", full)
        assert contents() == WHOLE
    assert list(path.parent.glob("*dragoman.db*")) == [path.with_name(".dragoman.db.lock")]
    assert_moved(former, path)


def test_a_link_of_the_users_own_is_followed(former, path, tmp_path):
    elsewhere = former.parent.rename(tmp_path / "elsewhere") / former.name
    former.parent.mkdir()
    former.symlink_to(elsewhere)
    assert contents() == WHOLE
    assert path.readlink() == elsewhere


def test_of_two_databases_neither_is_overwritten_and_the_keys_still_count(former, path, caplog):
    Database(locate(f"sqlite:///{path}")).close()
    with pytest.raises(LostDatabaseError):
        contents()
    assert "both exist" in caplog.text
    with closing(sqlite3.connect(former)) as connection:
        assert connection.execute("SELECT count(*) FROM keys").fetchone() == (2,)
