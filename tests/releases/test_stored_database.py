"""A release's database opens whole, as its server left it when it was killed."""

import io
from contextlib import closing
from pathlib import Path

import pytest

from dragoman.database.database import Database
from dragoman.database.location import locate
from dragoman.models.bundle import open_bundle
from dragoman.translating.memory.importing import read_entries
from tests.support.server import running_server, wait_until

FIRST_RELEASE = 2


@pytest.fixture
def stored(recorded, monkeypatch):
    monkeypatch.setenv("DRAGOMAN_HOME", str(Path("home").absolute()))
    return recorded["database"]


@pytest.fixture
def server(stored):
    with running_server([open_bundle(Path("bundle"))], database_url="") as running:
        running.client.headers["authorization"] = f"Bearer {stored['keys']['wiki']}"
        yield running


def test_keys_keep_their_limits_and_their_usage(stored):
    with closing(Database(locate(None))) as database:
        keys = [(k.name, k.quota, k.rate_limit, bool(k.revoked)) for k in database.keys.all()]
        assert keys == [("former", None, None, True), ("wiki", 5_000_000, 6000, False)]
        assert database.usage.of_month(stored["month"]) == {"wiki": stored["characters"]}
        assert [memory.name for memory in database.memories.all("")] == ["before-keys"]


def test_only_the_key_that_was_not_revoked_lets_anyone_in(server, stored):
    assert server.translate("one two three").json()["translatedText"] == "drei zwei eins"
    del server.client.headers["authorization"]
    assert server.translate(api_key=stored["keys"]["former"]).status_code == 403
    assert server.translate().status_code in (400, 401, 403)


def test_a_glossary_has_its_terms(server, stored):
    glossary = stored["glossary"]
    pair = {"source_lang": "en", "target_lang": "de"}
    reply = server.client.get(f"/v3/glossaries/{glossary['id']}/entries", params=pair).json()
    lines = reply["dictionaries"][0]["entries"].splitlines()
    assert dict(line.split("\t") for line in lines) == glossary["entries"]
    reply = server.translate("basket", glossary_id=glossary["id"])
    assert reply.json()["translatedText"] == "Warenkorb"


def test_a_memory_has_its_entries_and_they_match(server, stored):
    count = stored["memory"]["entry_count"]
    assert server.client.get("/memories/shop").json()["entry_count"] == count
    exported = io.BytesIO(server.client.get("/memories/shop/export").content)
    entries = [list(entry) for entry in read_entries(exported, "shop.tmx")]
    assert len(entries) == count
    assert all(entry in stored["memory"]["entries"] for entry in entries)

    texts = ["Sign in", "Wait 30 seconds.", "The street is closed."]
    expected = ["Anmelden", "Warte 30 Sekunden.", "Die Strasse ist gesperrt."]
    for target in ("de", "de-CH"):
        reply = server.translate(texts, target=target, memory="shop")
        assert reply.json()["translatedText"] == expected


@pytest.mark.parametrize("which", ["finished", "queued"])
def test_a_document_gives_its_result(server, stored, which):
    path = f"/documents/{stored['documents'][which]}"
    wait_until(lambda: server.client.get(path).json()["status"] in ("done", "error"))
    assert server.client.get(f"{path}/result").text == stored["documents"]["result"]
