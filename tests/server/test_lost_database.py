"""A server that has had keys never opens by itself."""

import os
import shutil
import sqlite3
import subprocess
from contextlib import closing, contextmanager
from urllib.parse import urlsplit

import pytest

from dragoman.cli.main import run
from dragoman.server import storage
from dragoman.server.accounts import key_ring
from tests.support.scripted_service import ScriptedService
from tests.support.server import running_server, wait_until

ENTRIES = {"source": "en", "target": "de", "entries": [{"source": "Hi", "target": "Tag"}]}


@pytest.fixture(autouse=True)
def _nothing_waits(monkeypatch):
    monkeypatch.setattr(key_ring, "_FRESH_SECONDS", 0)
    monkeypatch.setattr(storage, "_RETRY_SECONDS", 0.02)


@pytest.fixture
def keys(capsys):
    def command(*arguments, code=0):
        assert run(["keys", *arguments]) == code
        printed = capsys.readouterr()
        return (printed.err if code else printed.out).strip()

    return command


@contextmanager
def started(database_url="", **settings):
    with running_server(ScriptedService(), wait=False, database_url=database_url, **settings) as s:
        wait_until(lambda: s.client.get("/health").is_success)
        yield s


def assert_closed(server, key=""):
    for reply in (server.translate(), server.translate(api_key=key), server.client.get("/ready")):
        assert reply.status_code == 503
        assert "restore" in reply.json()["error"]


def delete(path):
    for each in path.parent.glob(f"{path.name}*"):
        each.unlink()


def overwrite(path):
    """In another process: closing the file in this one would give up the server's locks."""
    command = ["dd", "if=/dev/zero", f"of={path}", "conv=notrunc", "count=400"]
    subprocess.run(command, check=True, capture_output=True)


def empty(path):
    os.truncate(path, 0)


LOSSES = [delete, empty, overwrite, lambda path: path.unlink(), lambda p: shutil.rmtree(p.parent)]
each_loss = pytest.mark.parametrize(
    "lose", LOSSES, ids=["deleted", "empty", "overwritten", "log-is-left", "volume"]
)


@pytest.fixture(params=["default", "home", "url"])
def path(request, user, monkeypatch):
    """The database's file, by each way of choosing it."""
    if request.param == "default":
        return user / "data/dragoman/dragoman.db"
    path = user / "volume/dragoman.db"
    if request.param == "home":
        monkeypatch.setenv("DRAGOMAN_HOME", str(path.parent))
    else:
        monkeypatch.setenv("DRAGOMAN_DATABASE_URL", f"sqlite:///{path}")
    return path


@pytest.fixture
def file(store):
    return store / "dragoman.db"


@each_loss
def test_it_starts_closed_and_creates_nothing(path, keys, lose):
    key = keys("add", "wiki")
    lose(path)
    before = path.exists() and path.read_bytes()
    with started(os.environ.get("DRAGOMAN_DATABASE_URL", "")) as server:
        assert_closed(server, key)
        assert server.client.get("/info").json()["key_required"]
    assert "restore" in keys("revoke", "wiki", code=1)
    assert str(path) in keys("list", code=1)
    assert (path.exists() and path.read_bytes()) == before


@each_loss
def test_a_running_server_closes_and_follows_the_new_keys(file, keys, lose):
    key = keys("add", "wiki")
    with started() as server:
        assert server.translate(api_key=key).status_code == 200
        lose(file)
        assert_closed(server, key)
        file.unlink(missing_ok=True)
        new = keys("add", "wiki")
        wait_until(lambda: server.client.get("/ready").is_success)
        replies = [server.translate(api_key=each).status_code for each in (new, key, "")]
        assert replies == [200, 403, 400]


def test_emptying_the_cache_loses_nothing(user, keys):
    key = keys("add", "wiki")
    assert not (user / "cache").exists()
    with started() as server:
        assert [server.translate(api_key=each).status_code for each in (key, "")] == [200, 400]


def test_a_store_that_is_moved_takes_the_record_of_its_keys_along(file, keys, monkeypatch):
    keys("add", "wiki")
    moved = file.parent.rename(file.parent.with_name("moved"))
    monkeypatch.setenv("DRAGOMAN_HOME", str(moved))
    delete(moved / file.name)
    with started() as server:
        assert_closed(server)


def test_a_file_that_comes_back_is_used_again(file, keys):
    key = keys("add", "wiki")
    with started() as server:
        server.client.post("/memories/m/entries", json=ENTRIES | {"api_key": key})
        away = file.parent.rename(file.parent.with_name("away"))
        assert_closed(server, key)
        away.rename(file.parent)
        wait_until(lambda: server.client.get("/ready").is_success)
        reply = server.client.get("/memories/m", headers={"authorization": f"Bearer {key}"})
        assert reply.json()["entry_count"] == 1


def test_a_key_of_the_options_translates_but_stores_nothing(file, keys):
    keys("add", "wiki")
    delete(file)
    with started(api_key="fixed") as server:
        assert server.translate(api_key="fixed").status_code == 200
        refused = server.client.post("/memories/m/entries", json=ENTRIES | {"api_key": "fixed"})
        assert refused.status_code == server.client.get("/ready").status_code == 503
    assert not file.exists()


def test_without_keys_nothing_is_written_to_a_deleted_file(file):
    with started() as server:
        server.client.post("/memories/old/entries", json=ENTRIES).raise_for_status()
        delete(file)
        server.client.post("/memories/new/entries", json=ENTRIES).raise_for_status()
    with started() as server:
        assert [each["name"] for each in server.client.get("/memories").json()] == ["new"]


def test_damage_far_from_the_keys_fails_ready(file, keys):
    key = keys("add", "wiki")
    with closing(sqlite3.connect(file)) as connection:
        query = "SELECT rootpage FROM sqlite_master WHERE name = 'dictionaries'"
        page = connection.execute(query).fetchone()[0]
    with file.open("r+b") as stream:
        stream.seek((page - 1) * 4096)
        stream.write(bytes(4096))
    with started() as server:
        assert_closed(server, key)


def test_it_opens_again_only_on_purpose(database_url, keys, monkeypatch):
    monkeypatch.setenv("DRAGOMAN_DATABASE_URL", database_url)
    keys("add", "wiki")
    with started(database_url) as server:
        assert "revoke these keys first: wiki" in keys("open", code=1)
        keys("revoke", "wiki")
        assert server.translate().status_code == 400
        keys("open")
        assert server.translate().status_code == 200
    with started(database_url) as server:
        assert server.translate().status_code == 200


def test_a_backup_from_an_open_time_opens_nothing(file, keys, tmp_path):
    keys("add", "wiki")
    delete(file)
    keys("open")
    backup = shutil.copy(file, tmp_path / "backup")
    keys("add", "wiki")
    shutil.copy(backup, file)
    with started() as server:
        assert_closed(server)
        keys("open")
        wait_until(lambda: server.translate().is_success)


@pytest.mark.parametrize(
    "statement",
    [
        "DELETE FROM keys",
        "DROP SCHEMA public CASCADE; CREATE SCHEMA public",
        "DROP DATABASE {} WITH (FORCE)",
    ],
)
def test_postgresql_that_has_lost_its_keys(postgresql, keys, statement):
    url = postgresql.new_database()
    key = keys("add", "wiki", "--database-url", url)
    with started(url) as server:
        assert server.translate(api_key=key).status_code == 200
        name = urlsplit(url).path[1:]
        postgresql.execute(statement.format(name), None if "{}" in statement else url)
        wait_until(lambda: not server.client.get("/ready").is_success)
        assert_closed(server, key)
    with started(f"{url}&connect_timeout=9") as server:
        assert_closed(server, key)


def test_a_server_can_require_a_key_before_it_has_one(store, keys):
    with started(require_key=True) as server:
        assert "keys add" in server.translate().json()["error"]
        assert server.client.get("/ready").status_code == 503
        key = keys("add", "wiki")
        assert [server.translate(api_key=each).status_code for each in (key, "")] == [200, 400]
        assert server.client.get("/ready").status_code == 200
