"""Keys that share glossaries, memories and suggestions, before a model that only says "the"."""

import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import deepl
import pytest

from dragoman.cli.main import run
from dragoman.server.accounts import key_ring
from tests.support.server import running_server, wait_until

TERMS = {"source_lang": "en", "target_lang": "de", "entries": "cart\tKorb", "entries_format": "tsv"}
EN_DE = {"source": "en", "target": "de"}


class Member:
    def __init__(self, server, key):
        self.server, self.key = server, key

    def __call__(self, route, body=None, **arguments):
        headers = {"authorization": f"Bearer {self.key}"}
        return self.server.client.request(*route.split(), json=body, headers=headers, **arguments)

    def remember(self, entries, memory="shop", **languages):
        entries = [{"source": source, "target": target} for source, target in entries.items()]
        return self(f"POST /memories/{memory}/entries", EN_DE | languages | {"entries": entries})

    def translate(self, text, **fields):
        return self("POST /translate", {"q": text, **EN_DE, "memory": "shop"} | fields)

    def entries(self, **search):
        return self("GET /memories/shop/entries", params=search).json()["entries"]


@pytest.fixture
def keys(database_url, capsys):
    def command(*arguments):
        capsys.readouterr()
        assert run(["keys", *arguments, "--database-url", database_url]) == 0
        return capsys.readouterr().out.strip()

    return command


@pytest.fixture
def member(parrot, database_url, keys, monkeypatch):
    monkeypatch.setattr(key_ring, "_FRESH_SECONDS", 0)
    with running_server([parrot], database_url=database_url) as server:
        yield lambda *arguments: Member(server, keys("add", *arguments))


def test_a_team_shares_and_a_read_only_key_changes_nothing(member, keys):
    ana, ci = member("ana", "--team", "docs"), member("ci", "--team", "docs", "--read-only")
    others = member("bo", "--team", "shop"), member("docs")
    ana.remember({"Sign in": "Anmelden"})
    id = ana("POST /v2/glossaries", {"name": "terms", **TERMS}).json()["glossary_id"]
    assert ci("POST /suggest", {"q": "Exit", "s": "Ende", **EN_DE}).json() == {"success": True}
    assert ci("GET /key").json() == {"name": "ci", "team": "docs", "read_only": True}
    reply = ci.translate(["Sign in", "cart"], glossary_id=id)
    assert reply.json()["translatedText"] == ["Anmelden", "Korb"]

    file = {"file": ("a.txt", "Sign in")}
    job = ci("POST /documents", data=EN_DE | {"memory": "shop"}, files=file).json()["id"]
    wait_until(lambda: ci(f"GET /documents/{job}").json()["status"] == "done")
    assert ci(f"GET /documents/{job}/result").text == "Anmelden"
    assert ana(f"GET /documents/{job}").status_code == 404

    changes = {
        "PATCH /memories/shop/entries/0": {"target": "x"},
        "DELETE /memories/shop/entries/0": None,
        "DELETE /memories/shop": None,
        "DELETE /v3/translation_memories/shop": None,
        "POST /suggestions/1/approve": {"memory": "shop"},
        "DELETE /suggestions/1": None,
        f"PATCH /v3/glossaries/{id}": {"name": "x"},
        f"PATCH /glossaries/{id}/terms": {"terms": {"cart": None}, **EN_DE},
        f"PUT /v3/glossaries/{id}/dictionaries": TERMS,
        f"DELETE /v3/glossaries/{id}/dictionaries?source_lang=en&target_lang=de": None,
        f"DELETE /v3/glossaries/{id}": None,
        f"DELETE /v2/glossaries/{id}": None,
    }
    readings = {
        "GET /memories/shop/entries": None,
        "GET /memories/shop/entries/0": None,
        "GET /memories/shop/export": None,
        "POST /memories/shop/matches": {"q": "Sign in", **EN_DE},
        "GET /v3/translation_memories/shop/segments": None,
        f"GET /v2/glossaries/{id}/entries": None,
    }
    for route, body in (changes | readings).items():
        assert ci(route, body).status_code == (403 if route in changes else 200), route
        assert [other(route, body).status_code for other in others] == [404, 404], route
    creations = [
        ci.remember({"a": "b"}, "new"),
        ci("POST /memories/new/import", files={"file": ("a.po", "")}),
        ci("POST /v2/glossaries", {"name": "x", **TERMS}),
        ci("POST /v3/glossaries", {"name": "x", "dictionaries": [TERMS]}),
    ]
    assert [reply.status_code for reply in creations] == [403] * 4

    assert [each("GET /v2/usage").json()["character_count"] for each in (ana, ci)] == [0, 18]
    assert keys("usage", "--team", "docs").splitlines()[1].split()[1:] == ["ci", "docs", "18"]
    keys("revoke", "ana")
    keys("set", "ci", "--read-write")
    assert ana.translate("Sign in").status_code == 403
    assert ci("DELETE /memories/shop").status_code == 204


def test_a_key_joins_with_what_it_has_and_leaves_without_it(member, keys):
    ana, bo = member("ana", "--team", "docs"), member("bo")
    ana.remember({"Open": "Öffnen"})
    bo.remember({"Open": "Offen"})
    id = bo("POST /v2/glossaries", {"name": "terms", **TERMS}).json()["glossary_id"]
    keys("set", "bo", "--team", "docs")
    assert bo.translate("Open").json()["translatedText"] == "Öffnen"
    reply = ana.translate(["Open", "cart"], memory="shop-2", glossary_id=id)
    assert reply.json()["translatedText"] == ["Offen", "Korb"]
    keys("set", "bo", "--no-team")
    assert [len(each("GET /memories").json()) for each in (ana, bo)] == [2, 0]
    keys("give", "bo", "--from", "team:docs")
    assert [len(each("GET /memories").json()) for each in (ana, bo)] == [0, 2]


def test_entries_are_searched_changed_and_deleted_one_by_one(member):
    ana, bo = member("ana", "--team", "docs"), member("bo", "--team", "docs")
    ana.remember({"Wait 5 days.": "Warte 5 Tage.", "Open [a*].": "Öffne [a*]."})
    bo.remember({"Wait 9 days.": "9 Tage warten."})
    bo.remember({"Open": "Abrir"}, target="pt_BR")

    def ids(**search):
        return [entry["id"] for entry in ana.entries(**search)]

    assert [ids(), ids(q="öFFNE"), ids(q="[A*]"), ids(q="a*e")] == [[3, 2, 1, 0], [1], [1], []]
    assert [ids(author="bo", target="de"), ids(target="pt"), ids(target="pt-PT")] == [[2], [3], []]
    cursor = ana("GET /memories/shop/entries?limit=3").json()["next_cursor"]
    assert ana(f"GET /memories/shop/entries?limit=1&cursor={cursor}").json()["next_cursor"] is None
    assert ids(cursor=cursor) == [0]

    before = ana("GET /memories/shop/entries/1").json()
    after = bo("PATCH /memories/shop/entries/1", {"target": "Auf!"}).json()
    assert (before["author"], after["author"], after["id"]) == ("ana", "bo", 1)
    assert after["updated"] > before["updated"]
    assert bo("PATCH /memories/shop/entries/1", {"source": "Open up"}).json()["id"] == 4
    assert ana.translate(["Open up", "Wait 7 days."]).json()["translatedText"] == [
        "Auf!",
        "7 Tage warten.",
    ]
    assert "Auf!" not in ana.translate("Open [a*].").text
    assert ana("DELETE /memories/shop/entries/2").status_code == 204
    assert ana.translate("Wait 9 days.").json()["translatedText"] == "Warte 9 Tage."
    assert ana("DELETE /memories/shop/entries/0").status_code == 204
    assert "Tage" not in ana.translate("Wait 9 days.").text
    for id in (0, 1, 99, "x", 10**30):
        assert ana(f"DELETE /memories/shop/entries/{id}").status_code == 404
    pairs = [tuple(pair.values()) for pair in ana("GET /memories/shop").json()["pairs"]]
    assert pairs == [("en", "de", 1), ("en", "pt-BR", 1)]


def at_once(request, count=6):
    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(request, range(count)))


def test_an_edit_replaces_no_entry_that_its_sender_has_not_seen(member):
    ana, bo = member("ana", "--team", "docs"), member("bo", "--team", "docs")
    ana.remember({"Open": "Offen", "Close": "Zu"})
    route, first = "/memories/shop/entries/0", {"seen": {"Open": "Offen"}}
    replies = at_once(lambda n: ana(f"PATCH {route}", {"target": f"Auf {n}"} | first))
    assert sorted(reply.status_code for reply in replies) == [200, *[409] * 5]
    [won] = {reply.json()["target"] for reply in replies}
    assert ana(f"PATCH {route}", {"target": won} | first).is_success  # after a lost reply

    bo("POST /suggest", {"q": "Open", "s": "Mein", **EN_DE})
    for reply in (
        bo(f"DELETE {route}", first),
        bo(f"PATCH {route}", {"source": "Open it", "target": "Offen"} | first),
        bo("PATCH /memories/shop/entries/1", {"source": "Open", "seen": {"Close": "Zu"}}),
        bo.remember({"New": "Neu", "Open": "Mein"}, seen={}),
        bo("POST /suggestions/1/approve", {"memory": "shop", "seen": {}}),
    ):
        told = [reply.json()[field] for field in ("code", "source", "target", "author")]
        assert told == ["stale_edit", "Open", won, "ana"]
    assert [each["target"] for each in ana.entries()] == [won, "Zu"]
    assert bo("POST /suggestions/1/approve", {"memory": "shop", "seen": {"Open": won}}).is_success
    assert bo(f"DELETE {route}", {"seen": {"Open": "Mein"}}).is_success


def test_terms_are_changed_one_by_one_and_none_unseen(member):
    ana = member("ana")
    id = ana("POST /v2/glossaries", {"name": "terms", **TERMS}).json()["glossary_id"]

    def change(terms, **more):
        return ana(f"PATCH /glossaries/{id}/terms", {"terms": terms, **EN_DE} | more)

    def stored():
        lines = ana(f"GET /v2/glossaries/{id}/entries").text.splitlines()
        return dict(line.split("\t") for line in lines)

    at_once(lambda n: change({f"old {n}": "alt"}))
    at_once(lambda n: change({f"old {n}": None, f"new {n}": "neu"}, seen={f"old {n}": "alt"}))
    assert stored() == {"cart": "Korb"} | {f"new {n}": "neu" for n in range(6)}
    replies = at_once(lambda n: change({"cart": f"Wagen {n}"}, seen={"cart": "Korb"}))
    assert sorted(reply.status_code for reply in replies) == [204, *[409] * 5]
    before = stored()
    refusal = change({"new 0": "x", "cart": None}, seen={"new 0": "neu", "cart": "Korb"}).json()
    assert (refusal["code"], refusal["target"]) == ("stale_edit", before["cart"])
    assert [change({"a": new}).status_code for new in ("b\tc", "b\nc", " ")] == [400] * 3
    assert stored() == before
    change(dict.fromkeys(before))
    assert ana(f"GET /v3/glossaries/{id}").json()["dictionaries"] == []


def test_an_approval_replaces_a_colleagues_entry_only_once_it_is_seen(member):
    ana, bo = member("ana", "--team", "docs"), member("bo", "--team", "docs")
    ana.remember({"Open": "Offen", "Close": "Zu"})
    form = EN_DE | {"memory": "shop", "review": "true"}
    job = bo("POST /documents", data=form, files={"file": ("a.txt", "Open\n\nClose")}).json()["id"]
    wait_until(lambda: bo(f"GET /documents/{job}").json()["status"] == "done")
    review = f"/reviews/{bo(f'GET /documents/{job}').json()['review']}"
    ana.remember({"Open": "Öffnen"})

    def approve(*texts, **more):
        edits = [{"number": n, "translation": [t], "approved": True} for n, t in enumerate(texts)]
        body = {"memory": "shop", "sentences": [each | more for each in edits]}
        return bo(f"PATCH {review}", body).json()["refused"]

    [refusal] = approve("Auf", "Schließen")
    assert (refusal["number"], refusal["code"]) == (0, "stale_edit")
    assert refusal["entry"] == {"source": "Open", "target": "Öffnen", "author": "ana"}
    assert [each["target"] for each in ana.entries()] == ["Schließen", "Öffnen"]
    sentences = bo(f"GET {review}/sentences").json()["sentences"]
    assert [(each["correction"], each["memory"]) for each in sentences] == [
        (["Auf"], None),
        (["Schließen"], "shop"),
    ]
    assert approve("Auf", "Schließ", seen={"Open": "Öffnen"}) == []
    assert {each["target"] for each in ana.entries()} == {"Auf", "Schließ"}


def test_a_near_match_is_offered_and_never_used(member):
    ana = member("ana")
    ana.remember({"Delete the old file.": "Lösch die alte Datei.", "Delete it.": "Lösch es."})
    asked = {"q": "Delete the new file", **EN_DE}
    [match] = ana("POST /memories/shop/matches", asked).json()["matches"]
    assert (match["target"], match["score"], match["author"]) == (
        "Lösch die alte Datei.",
        0.75,
        "ana",
    )
    assert [tuple(piece.values()) for piece in match["difference"]] == [
        ("same", "Delete the "),
        ("removed", "old"),
        ("added", "new"),
        ("same", " file"),
        ("removed", "."),
    ]
    assert "Lösch" not in ana.translate(asked["q"]).text
    several = asked | {"q": ["delete it", "Delete it.", "", "Quite unlike"]}
    found = ana("POST /memories/shop/matches", several).json()["matches"]
    assert [[match["score"] for match in each] for each in found] == [[0.99], [1], [], []]


def test_a_suggestion_waits_for_review(member):
    ana, web = member("ana", "--team", "docs"), member("web", "--team", "docs", "--read-only")
    ana.remember({"Open": "Öffnen"})
    text = "Please close the door behind you."
    for source, suggestion in (("auto", "Tür zu."), ("en", "Tür zu."), ("en", "Unsinn")):
        web("POST /suggest", data={"q": text, "s": suggestion, "source": source, "target": "de"})
    good, bad = ana("GET /suggestions").json()["suggestions"]
    assert (good["source_language"], good["target"], good["author"]) == ("en", "Tür zu.", "web")
    assert "Tür" not in ana.translate(text).text
    approval = f"POST /suggestions/{good['id']}/approve", {"memory": "shop", "target": "Tür zu!"}
    assert [ana(*approval).status_code for _ in "12"] == [200, 404]
    assert ana(f"DELETE /suggestions/{bad['id']}").status_code == 204
    assert ana("GET /suggestions").json()["suggestions"] == []
    assert web.translate(text).json()["translatedText"] == "Tür zu!"


def test_deepls_client_lists_reads_and_deletes_memories(member):
    ana = member("ana")
    ana.remember({"Sign in": "Anmelden", "Sign out": "Abmelden", "Design": "Entwurf"})
    ana.remember({"Sign in": "Entrar"}, "web", target="pt-BR")
    client = deepl.DeepLClient(ana.key, server_url=ana.server.url)
    shop, web = client.list_translation_memories()
    assert (shop.source_language, shop.target_languages, shop.segment_count) == ("en", ["de"], 3)
    assert [each.name for each in client.list_translation_memories(page=1, page_size=1)] == ["web"]
    languages = {"source_lang": "EN", "target_lang": "DE"}
    assert client.translate_text("Sign in", **languages, translation_memory=shop).text == "Anmelden"

    search = {"filter_text": "Sign", "filter_case_sensitive": True, "page_size": 1}
    first = client.list_translation_memory_segments(shop, **search)
    last = client.list_translation_memory_segments(
        shop, page_cursor=first.next_page_cursor, **search
    )
    found = [page.segments[0].targets[0].target_text for page in (first, last)]
    assert (found, last.next_page_cursor) == (["Abmelden", "Anmelden"], None)
    client.delete_translation_memory(web)
    with pytest.raises(deepl.DeepLException, match="no memory"):
        client.get_translation_memory("web")
    client.close()


def test_a_pair_of_files_is_imported_and_a_project_names_what_is_stored(
    member, parrot, database_url, tmp_path, monkeypatch, capsys
):
    ana, ci = member("ana", "--team", "docs"), member("ci", "--team", "docs", "--read-only")
    files = {"file": ("en.yml", "en:\n  a: Sign in"), "translation": ("de.yml", "de:\n  a: Herein")}
    assert "languages" in ana("POST /memories/shop/import", files=files).json()["error"]
    assert ana("POST /memories/shop/import", data=EN_DE, files=files).json()["entry_count"] == 1
    ana("POST /v2/glossaries", {"name": "terms", **TERMS})
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("DRAGOMAN_DATABASE_URL", database_url)
    Path("en").mkdir()
    Path("en/app.json").write_text('{"a": "Sign in.", "b": "cart", "c": "Exit"}')
    Path("old.en.json").write_text('{"x": "Exit"}')
    Path("old.de.json").write_text('{"x": "Ende"}')

    def translate(output, memory, glossary, *how):
        names = ["--memory", "old.en.json", "old.{lang}.json", "--memory", memory, "en"]
        languages = ["--from", "en", "--to", "de"]
        return run(["translate", *names, "--glossary", glossary, *languages, "-o", output, *how])

    remotely = "--server", ci.server.url, "--api-key", ci.key
    assert translate("remote/de", "shop", "terms", *remotely) == 0
    locally = "--model", str(parrot.path)
    assert translate("local/de", "memory:ci/shop", "glossary:ci/terms", *locally) == 0
    for output in ("remote", "local"):
        written = json.loads(Path(output, "de/app.json").read_text())
        assert written == {"a": "Herein.", "b": "Korb", "c": "Ende"}
    assert translate("other/de", "shoq", "terms", *remotely) == 1
    assert "neither a file nor a memory of this key on the server, which has: shop" in (
        capsys.readouterr().err
    )
