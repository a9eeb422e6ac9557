"""Stored glossaries over a scripted translator. tests/clients runs the real clients."""

import pytest

from tests.support.server import running_server


def dictionary(entries, source="en", target="de"):
    return {"source_lang": source, "target_lang": target, "entries": entries}


def create(server, *dictionaries):
    reply = server.client.post("/v3/glossaries", json={"name": "g", "dictionaries": dictionaries})
    return reply.json()["glossary_id"] if reply.status_code == 201 else reply


@pytest.fixture
def server(capitals):
    with running_server(capitals) as running:
        yield running


def test_it_is_compiled_once_and_follows_another_replicas_change(capitals, database_url):
    def used():
        first.translate(glossary_id=id).raise_for_status()
        return capitals.calls[-1]["options"].glossary

    with (
        running_server(capitals, database_url=database_url) as first,
        running_server(capitals, database_url=database_url) as second,
    ):
        id = create(second, dictionary("cat\tKatze"), dictionary("cat\tchat", target="fr"))
        assert used() is used()
        second.client.patch(
            f"/v3/glossaries/{id}", json={"dictionaries": [dictionary("dog\tHund")]}
        )
        assert dict(used()) == {"cat": "Katze", "dog": "Hund"}
        second.client.put(f"/v3/glossaries/{id}/dictionaries", json=dictionary("cow\tKuh"))
        assert dict(used()) == {"cow": "Kuh"}
        second.client.delete(f"/v3/glossaries/{id}")
        assert first.translate(glossary_id=id).status_code == 404


def test_a_requests_own_terms_win_and_then_the_first_glossary(server, capitals):
    first = create(server, dictionary("a\tfirst\nb\tfirst"))
    second = create(server, dictionary("b\tsecond\nc\tsecond"))
    server.translate(source="auto", glossary_id=first, glossary={"a": "own"})
    asked = {"text": "x", "source_lang": "EN", "target_lang": "DE"}
    server.client.post("/v2/translate", data=asked | {"glossary_ids": f"{first},{second}"})
    assert [dict(call["options"].glossary) for call in capitals.calls] == [
        {"a": "own", "b": "first"},
        {"a": "first", "b": "first", "c": "second"},
    ]
    assert "its pairs are en-de" in server.translate(target="fr", glossary_id=first).json()["error"]


def test_a_csv_of_several_pairs_gives_its_own_and_chinese_serves_both_scripts(server, capitals):
    entries = "cat,Katze,EN,DE\ncat,猫,EN,ZH"
    id = create(server, dictionary(entries, target="zh") | {"entries_format": "csv"})
    server.translate(target="ZH-HANT", glossary_id=id)
    assert dict(capitals.calls[-1]["options"].glossary) == {"cat": "猫"}


def test_a_key_sees_only_its_own(capitals, database_url):
    with running_server(capitals, database_url=database_url, api_key="mine,theirs") as server:
        client = server.client
        client.headers["authorization"] = "Bearer mine"
        id = create(server, dictionary("a\tb"))
        client.headers["authorization"] = "Bearer theirs"
        pair = "?source_lang=en&target_lang=de"
        replies = [
            server.translate(glossary_id=id),
            client.patch(f"/v3/glossaries/{id}", json={"name": "taken"}),
            client.put(f"/v3/glossaries/{id}/dictionaries", json=dictionary("a\tc")),
            client.delete(f"/v3/glossaries/{id}/dictionaries{pair}"),
        ]
        for path in (f"/v2/glossaries/{id}", f"/v3/glossaries/{id}"):
            assert client.get(path.rpartition("/")[0]).json() == {"glossaries": []}
            replies += [client.get(path), client.get(f"{path}/entries{pair}"), client.delete(path)]
        assert {reply.status_code for reply in replies} == {404}
        client.headers["authorization"] = "Bearer mine"
        assert client.get(f"/v2/glossaries/{id}/entries").text == "a\tb"


def test_a_malformed_import_names_its_line_and_changes_nothing(server):
    id = create(server, dictionary("a\tb"))
    change = {"name": "new", "dictionaries": [dictionary("c\td"), dictionary("e\tf\ng", "fr")]}
    before = server.client.get("/v3/glossaries").json()
    for reply in (
        server.client.patch(f"/v3/glossaries/{id}", json=change),
        create(server, *change["dictionaries"]),
    ):
        assert (reply.status_code, "line 2" in reply.json()["message"]) == (400, True)
    assert server.client.get("/v3/glossaries").json() == before


def test_an_export_holds_no_formula_and_imports_as_it_was(server):
    terms = '=1+1\t@sum\n"=2"\t+49\n-ing\tplain'
    exported = server.client.get(f"/v2/glossaries/{create(server, dictionary(terms))}/entries").text
    assert exported == ' =1+1\t @sum\n "=2"\t +49\n -ing\tplain'
    again = f"/v2/glossaries/{create(server, dictionary(exported))}/entries"
    assert server.client.get(again, headers={"user-agent": "deepl-node/1.28.0"}).text == terms


def test_the_requests_of_weblates_connector(server, capitals):
    def usable(resource, role):
        languages = server.client.get("/v3/languages", params={"resource": resource}).json()
        return {each["lang"].upper() for each in languages if each[f"usable_as_{role}"]}

    assert usable("translate_text", "source") == usable("glossary", "source") == {"DE", "EN"}
    assert usable("translate_text", "target") == {"DE", "EN-GB", "EN-US", "FR"}
    assert usable("glossary", "target") == {"DE", "EN", "FR"}
    id = create(server, dictionary("string\tZeichenkette") | {"entries_format": "tsv"})
    asked = {
        "text": ['One <x id="4"></x> string'],
        "source_lang": "EN",
        "target_lang": "DE",
        "formality": "default",
        "tag_handling": "xml",
        "ignore_tags": ["x"],
        "context": "A program's messages.",
        "glossary_id": id,
        "model_type": "prefer_quality_optimized",
    }
    assert server.client.post("/v2/translate", json=asked).status_code == 200
    assert dict(capitals.calls[-1]["options"].glossary) == {"string": "Zeichenkette"}
