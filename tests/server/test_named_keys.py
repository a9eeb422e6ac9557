"""`dragoman keys` against a running server: quotas, usage, and a database that goes away."""

import subprocess
import sys
from contextlib import closing

import pytest
from sqlalchemy import event

from dragoman.cli.main import run
from dragoman.database.database import Database
from dragoman.database.location import locate
from dragoman.server.accounts import key_ring, throttling, usage_meter
from tests.support.scripted_service import HOLD, ScriptedService
from tests.support.server import read_reply, running_server, server_process, wait_until


@pytest.fixture(autouse=True)
def _nothing_is_stale(monkeypatch):
    monkeypatch.setattr(key_ring, "_FRESH_SECONDS", 0)
    monkeypatch.setattr(usage_meter, "_FRESH_SECONDS", 0)


@pytest.fixture
def keys(database_url, capsys):
    def command(*arguments, code=0):
        assert run(["keys", *arguments, "--database-url", database_url]) == code
        printed = capsys.readouterr()
        return (printed.err if code else printed.out).strip()

    return command


def header(key):
    return {"authorization": f"DeepL-Auth-Key {key}"}


def usage(server, key=""):
    return server.client.get("/v2/usage", headers=header(key) if key else {}).json()


def test_changes_take_effect_without_a_restart(database_url, keys):
    with running_server(ScriptedService(), database_url=database_url) as server:
        assert server.translate().status_code == 200
        key = keys("add", "wiki")
        assert [server.translate(api_key=each).status_code for each in ("", key)] == [400, 200]
        assert server.client.get("/info").json()["key_required"]
        keys("set", "wiki", "--rate-limit", "1")
        assert [server.translate(api_key=key).status_code for _ in "12"] == [200, 429]
        keys("revoke", "wiki")
        assert [server.translate(api_key=each).status_code for each in ("", key)] == [400, 403]
        keys("set", "wiki", "--rate-limit", "0")
        assert usage(server, keys("renew", "wiki"))["character_count"] == 2 * len("Hello.")
        assert server.translate(api_key=key).status_code == 403
    assert keys("list").splitlines()[1].split()[:4] == ["wiki", "12", "none", "none"]
    assert "already a key" in keys("add", "wiki", code=1)
    assert "no key named" in keys("revoke", "blog", code=1)


def test_only_a_hash_is_stored(tmp_path):
    with closing(Database(locate(f"sqlite:///{tmp_path}/keys.db"))) as database:
        key = database.keys.add("wiki")
        stored = b"".join(file.read_bytes() for file in tmp_path.glob("keys.db*"))
    assert b"wiki" in stored
    assert key[-16:].encode() not in stored


def test_a_quota_counts_work_in_progress_and_holds_across_replicas(database_url, keys):
    key, service = keys("add", "wiki", "--quota", "10"), ScriptedService()
    with (
        running_server(service, database_url=database_url) as first,
        running_server(ScriptedService(), database_url=database_url) as second,
    ):
        with first.send_only(f"{HOLD}56", api_key=key) as held:
            wait_until(lambda: service.held)
            assert first.translate("12345", api_key=key).status_code == 429
            service.release.set()
            assert read_reply(held)[0] == 200
        refused = second.translate("12345", api_key=key)
        assert (refused.status_code, "quota of 10" in refused.json()["error"]) == (429, True)
        asked = {"text": ["12345"], "source_lang": "EN", "target_lang": "DE"}
        assert (
            second.client.post("/v2/translate", json=asked, headers=header(key)).status_code == 456
        )
        assert second.translate("1234", api_key=key).status_code == 200
        assert usage(first, key) == {"character_count": 10, "character_limit": 10}


def test_usage_survives_a_restart_whatever_the_order_of_the_keys(database_url):
    with running_server(ScriptedService(), database_url=database_url, api_key="a,b") as server:
        server.translate("four", api_key="a")
    with running_server(ScriptedService(), database_url=database_url, api_key="b,a") as server:
        assert [usage(server, key)["character_count"] for key in "ab"] == [4, 0]


def test_wrong_keys_are_slowed_and_a_key_in_use_is_not(monkeypatch):
    monkeypatch.setattr(throttling, "_SECONDS_FOR_A_KEY", 1000)
    with running_server(ScriptedService(), api_key="used,unused") as server:
        assert server.translate(api_key="used").status_code == 200
        guesses = [server.translate(api_key=f"guess{each}").status_code for each in range(12)]
        assert guesses == [403] * 10 + [429] * 2
        assert server.translate(api_key="unused").status_code == 429  # as a right guess would be
        assert server.translate(api_key="used").status_code == 200


@pytest.mark.parametrize("outage", ["stopped", "frozen"])
def test_translation_goes_on_while_the_database_is_away(postgresql, outage):
    url = postgresql.new_database()
    with closing(Database(locate(url))) as database:
        key = database.keys.add("wiki", quota=20)
    with running_server(ScriptedService(), database_url=url) as server:
        assert server.translate(api_key=key).status_code == 200
        with getattr(postgresql, outage)():
            replies = [server.translate(api_key=each) for each in (key, key, key, "wrong", "")]
            assert [reply.status_code for reply in replies] == [200, 200, 429, 403, 400]
            assert server.client.get("/ready").status_code == 200
            if outage == "stopped":
                refusal = server.client.get("/v3/glossaries", headers=header(key))
                assert refusal.status_code == 503
                assert "Connection refused" in refusal.text and "127.0.0.1" not in refusal.text
        with running_server(ScriptedService(), database_url=url) as other:
            wait_until(lambda: usage(other, key)["character_count"] == 18)


def test_a_server_that_never_reached_its_database_lets_no_stranger_in(postgresql):
    url = postgresql.new_database()
    with postgresql.stopped():
        with running_server(ScriptedService(), database_url=url, wait=False) as server:
            wait_until(lambda: server.client.get("/health").is_success)
            assert server.translate().status_code == server.client.get("/ready").status_code == 503
        with running_server(ScriptedService(), database_url=url, api_key="fixed") as server:
            replies = [server.translate(api_key=key) for key in ("fixed", "perhaps named")]
            assert [reply.status_code for reply in replies] == [200, 503]


def test_a_store_that_cannot_be_written_stops_only_storing(tmp_path):
    (tmp_path / "file").touch()
    url = f"sqlite:///{tmp_path}/file/test.db"
    with running_server(ScriptedService(), database_url=url, api_key="a") as server:
        assert server.translate(api_key="a").status_code == 200
        assert usage(server, "a")["character_count"] == len("Hello.")
        entries = {"source": "en", "target": "de", "entries": []}
        refused = server.client.post("/memories/m/entries", json=entries, headers=header("a"))
    assert (refused.status_code, "DATABASE_URL" in refused.json()["error"]) == (503, True)


STORING_NOTHING = """
import sys
from tests.support.scripted_service import ScriptedService
from tests.support.server import running_server

with running_server(ScriptedService(), database_url="") as server:
    assert server.translate().is_success
    assert server.client.get("/v3/glossaries").json() == {"glossaries": []}
assert "sqlalchemy" not in sys.modules
"""


def test_a_server_that_stores_nothing_loads_no_database(store):
    subprocess.run([sys.executable, "-c", STORING_NOTHING], check=True, timeout=120)
    assert not store.exists()


def test_what_was_acknowledged_survives_a_kill(parrot, tmp_path):
    url = f"sqlite:///{tmp_path}/test.db"
    with closing(Database(locate(url))) as database:
        key = database.keys.add("wiki", quota=100)
    options = ("--model", str(parrot.path), "--device", "cpu", "--database-url", url)
    glossary = {"name": "g", "source_lang": "en", "target_lang": "de", "entries": "a\tb"}
    entries = {"source": "en", "target": "de", "entries": [{"source": "Hi", "target": "Tag"}]}
    with server_process(tmp_path, *options) as server:
        server.client.headers.update(header(key))
        server.client.post("/v2/glossaries", json=glossary).raise_for_status()
        server.client.post("/memories/m/entries", json=entries).raise_for_status()
        server.translate("four").raise_for_status()
        pair, file = {"source": "en", "target": "de"}, {"file": ("a.txt", b"Hello.")}
        id = server.client.post("/documents", data=pair, files=file).json()["id"]
        server.process.kill()
    assert key not in server.log.read_text()
    with closing(Database(locate(url))) as database:
        assert len(database.glossaries.all("wiki")) == len(database.memories.all("wiki")) == 1
        assert database.documents.get(id).characters == 6
    with running_server(ScriptedService(), database_url=url) as server:
        assert usage(server, key)["character_count"] == 10


def test_what_was_stored_without_a_key_can_be_given_to_one(parrot, database_url, keys):
    def store(word):
        entries = {"source": "en", "target": "de", "entries": [{"source": "Hi", "target": word}]}
        server.client.post("/memories/m/entries", json=entries).raise_for_status()

    def translate(memory):
        return server.translate("Hi", memory=memory).json()["translatedText"]

    with running_server([parrot], database_url=database_url) as server:
        store("Tag")
        glossary = {"name": "g", "source_lang": "en", "target_lang": "de", "entries": "a\tb"}
        glossary_id = server.client.post("/v2/glossaries", json=glossary).json()["glossary_id"]
        pair, file = {"source": "en", "target": "de"}, {"file": ("a.txt", b"Hello.")}
        document_id = server.client.post("/documents", data=pair, files=file).json()["id"]
        paths = [f"/v2/glossaries/{glossary_id}", f"/documents/{document_id}"]

        server.client.headers.update(header(keys("add", "wiki")))
        assert [server.client.get(path).status_code for path in paths] == [404, 404]
        store("Hallo")
        assert "no key named blog" in keys("give", "blog", code=1)
        keys("give", "wiki")
        assert [server.client.get(path).status_code for path in paths] == [200, 200]
        assert [translate("m"), translate("m-2")] == ["Hallo", "Tag"]
        assert "nothing was stored" in keys("give", "wiki", code=1)

    keys("give", key_ring.name_of_fixed_key("fixed"), "--from", "wiki")
    with running_server([parrot], database_url=database_url, api_key="fixed") as server:
        assert server.client.get(paths[0], headers=header("fixed")).status_code == 200


def test_a_revoked_key_is_on_the_disk_before_the_command_ends(tmp_path):
    """With `synchronous` at FULL, which is 2, SQLite syncs its log at each commit."""
    with closing(Database(locate(f"sqlite:///{tmp_path}/keys.db"))) as database:
        database.keys.add("wiki")
        levels = []

        @event.listens_for(database._connections._engine, "commit")
        def note_level(connection):
            levels.append(connection.exec_driver_sql("PRAGMA synchronous").scalar())

        database.usage.add({("2026-01", "wiki"): 1})
        database.keys.revoke("wiki")
    assert levels == [1, 2]
