"""Named memories, in front of a model that translates everything as "the"."""

import json

import pytest

from dragoman.translating.memory.entries import LONGEST_ENTRY
from tests.support.server import running_server

TMX = """<?xml version="1.0" encoding="UTF-8"?>
<tmx version="1.4"><header srclang="en"/><body>
<tu><tuv xml:lang="en-US"><seg>You have 3 messages.</seg></tuv>
<tuv xml:lang="de"><seg>Sie haben 3 Nachrichten.</seg></tuv></tu>
<tu><tuv xml:lang="en"><seg>Q &amp; A</seg></tuv><tuv xml:lang="de"><seg>=FAQ</seg></tuv></tu>
</body></tmx>"""


def send(server, name, content, file_name="m.tmx", **fields):
    files = {"file": (file_name, content)}
    return server.client.post(f"/memories/{name}/import", data=fields, files=files)


def add(server, name, source, target, language="de"):
    body = {"source": "en", "target": language, "entries": [{"source": source, "target": target}]}
    return server.client.post(f"/memories/{name}/entries", json=body)


def translate_file(server, content, name="a.txt", target="de"):
    fields = {"source": "en", "target": target, "memory": "shop"}
    return server.client.post("/translate_file", data=fields, files={"file": (name, content)})


@pytest.fixture
def server(parrot, database_url):
    with running_server([parrot], database_url=database_url, api_key="mine,theirs") as running:
        running.client.headers["authorization"] = "Bearer mine"
        yield running


def test_approved_translations_win_by_every_way_in(server):
    assert send(server, "shop", TMX.encode("utf-8-sig")).json()["entry_count"] == 2
    assert add(server, "shop", "Q & A", "Fragen").json()["entry_count"] == 2

    reply = server.translate(["You have 12 messages.", "Q & A"], memory="shop", details=True).json()
    assert reply["translatedText"] == ["Sie haben 12 Nachrichten.", "Fragen"]
    assert all(segment["from_memory"] for [segment] in reply["segments"])
    assert server.translate("Q & A").json()["translatedText"] != "Fragen"

    asked = {"text": ["Q & A"], "source_lang": "EN", "target_lang": "DE"}
    deepl = server.client.post("/v2/translate", json=asked | {"translation_memory_id": "shop"})
    assert deepl.json()["translations"][0]["text"] == "Fragen"

    link = translate_file(server, "Q & A").json()
    assert server.client.get(link["translatedFileUrl"]).text == "Fragen"


def test_an_export_imports_whole_and_a_bad_import_changes_nothing(server):
    send(server, "first", TMX)
    send(server, "first", 'msgid "Open"\nmsgstr "Öffnen"\n', "de.po", target="de")
    exported = server.client.get("/memories/first/export").content
    assert send(server, "second", exported).json()["entry_count"] == 3
    assert server.client.get("/memories/second/export").content == exported

    broken = TMX.replace("3 messages", "new").replace("=FAQ</seg>", "=FAQ")
    for name in ("first", "third"):
        reply = send(server, name, broken)
        assert (reply.status_code, "line 5" in reply.json()["error"]) == (400, True)
    assert server.client.get("/memories/first/export").content == exported
    assert [each["name"] for each in server.client.get("/memories").json()] == ["first", "second"]


def test_a_key_sees_only_its_own_and_can_delete_them(server):
    add(server, "shop", "Open", "Öffnen")
    server.client.headers["authorization"] = "Bearer theirs"
    assert server.client.get("/memories").json() == []
    replies = [
        server.translate(memory="shop"),
        server.client.get("/memories/shop"),
        server.client.get("/memories/shop/export"),
        server.client.delete("/memories/shop"),
    ]
    assert [reply.status_code for reply in replies] == [404] * 4
    add(server, "shop", "Open", "Offen")
    assert server.client.delete("/memories/shop").status_code == 204
    assert server.translate(memory="shop").status_code == 404
    server.client.headers["authorization"] = "Bearer mine"
    assert server.translate("Open", memory="shop").json()["translatedText"] == "Öffnen"


def test_each_variety_is_kept_and_served_by_every_way_in(server):
    street = {"de-CH": "Strasse", "de-DE": "Straße"}
    for target, word in street.items():
        reply = add(server, "shop", "Street", word, language=target)
    assert reply.json()["entry_count"] == 2
    exported = server.client.get("/memories/shop/export").content
    assert send(server, "copy", exported).json()["entry_count"] == 2
    for target, word in street.items():
        reply = server.translate("Street", target=target, memory="copy")
        assert reply.json()["translatedText"] == word
        asked = {"text": ["Street"], "source_lang": "EN", "target_lang": target.upper()}
        deepl = server.client.post("/v2/translate", json=asked | {"translation_memory_id": "shop"})
        assert deepl.json()["translations"][0]["text"] == word
        link = translate_file(server, "Street", target=target).json()["translatedFileUrl"]
        assert server.client.get(link).text == word


def test_a_short_text_cannot_draw_a_huge_reply(server):
    refused = add(server, "shop", "Hi", "a" * (LONGEST_ENTRY + 1))
    assert (refused.status_code, "100000" in refused.text.replace(",", "")) == (400, True)
    assert server.client.get("/memories").json() == []
    add(server, "shop", "Hi", "a" * LONGEST_ENTRY).raise_for_status()
    assert len(server.translate("Hi", memory="shop").json()["translatedText"]) == LONGEST_ENTRY
    replies = [
        server.translate("Hi\n\n" * 1000, memory="shop"),
        server.translate(["Hi"] * 1000, memory="shop"),
        translate_file(server, json.dumps(["Hi"] * 1000), "a.json"),
    ]
    for reply in replies:
        assert reply.is_error and "far longer than their source" in reply.json()["error"]


def test_short_texts_cannot_draw_a_huge_reply_of_near_matches(server):
    add(server, "shop", "Go home now", "x" * LONGEST_ENTRY)
    asked = {"q": ["Go home"], "source": "en", "target": "de"}
    assert len(server.client.post("/memories/shop/matches", json=asked).json()["matches"][0]) == 1
    refused = server.client.post("/memories/shop/matches", json=asked | {"q": ["Go home"] * 50})
    assert refused.status_code == 400 and "far longer" in refused.json()["error"]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8"])
@pytest.mark.parametrize(
    "files",
    [
        {"file": ("a.po", 'msgid "true"\nmsgstr "è vero"\n')},
        {"file": ("en.txt", "true\n"), "translation": ("it.txt", "è vero\n")},
    ],
)
def test_an_import_reads_the_code_page_of_its_languages_and_says_so(server, files, encoding):
    files = {field: (name, text.encode(encoding)) for field, (name, text) in files.items()}
    fields = {"source": "en", "target": "it"}
    reply = server.client.post("/memories/shop/import", data=fields, files=files).json()
    codes = [each["code"] for each in reply["warnings"]]
    assert codes == ["encoding_guessed"] * (encoding != "utf-8")
    [entry] = server.client.get("/memories/shop/entries").json()["entries"]
    assert entry["target"] == "è vero"
