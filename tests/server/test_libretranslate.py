"""Detection and pivoting over HTTP, with the real engine and models that write one word."""

import pytest

from tests.support.bundles import parrot_bundle
from tests.support.routed_service import routed_service
from tests.support.server import running_server

ENGLISH = "My brother bought the house on Friday."
GERMAN = "Mein Bruder hat das Haus am Freitag gekauft."
FRENCH = "Mon frère a acheté la maison vendredi."
SPANISH = "Mi hermano compró la casa el viernes."


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    bundles = [parrot_bundle(folder / name, name=name, pairs=[name]) for name in ("de-en", "en-fr")]
    with running_server(bundles, max_characters=1000) as server:
        yield server


def test_each_item_is_detected_and_routed_by_itself(server):
    reply = server.translate([GERMAN, FRENCH, ENGLISH, "42"], source="auto", target="fr").json()
    assert [each["language"] for each in reply["detectedLanguage"]] == ["de", "fr", "en", "en"]
    assert reply["via"] == ["en", None, None, None]
    assert reply["translatedText"][1::2] == [FRENCH, "42"]


def test_an_unserved_language_is_named(server):
    response = server.translate([ENGLISH, f"{SPANISH} {SPANISH}"], source="auto", target="fr")
    assert response.status_code == 400
    assert "item 1" in response.json()["error"]
    assert "Spanish" in response.json()["error"]


def test_languages_lists_the_pivot(server):
    german = server.client.get("/languages").json()[0]
    assert german == {"code": "de", "name": "German", "targets": ["en", "fr"]}


def test_detect_ranks_three_languages(server):
    found = server.client.post("/detect", data={"q": SPANISH, "api_key": "ignored"}).json()
    assert len(found) == 3
    assert found[0]["language"] == "es"
    assert 100 >= found[0]["confidence"] > found[1]["confidence"]


def test_detect_answers_english_for_no_words(server):
    found = server.client.post("/detect", json={"q": "12:30"}).json()
    assert found == [{"language": "en", "confidence": 0}]


@pytest.mark.parametrize(
    ("body", "message"), [({}, "q is required"), ({"q": 1}, "q must"), ({"q": "a" * 1001}, "limit")]
)
def test_detect_refuses_bad_input(server, body, message):
    response = server.client.post("/detect", json=body)
    assert response.status_code == 400
    assert message in response.json()["error"]


def test_settings_offer_detection_where_sources_are_many(server):
    settings = server.client.get("/frontend/settings").json()
    assert (settings["charLimit"], settings["keyRequired"]) == (1000, False)
    assert settings["language"]["source"]["code"] == "auto"


def test_detect_needs_a_key_and_settings_say_so(tmp_path):
    with running_server(routed_service(tmp_path, "en-de"), api_key=["key"]) as server:
        assert server.client.post("/detect", data={"q": GERMAN}).status_code == 400
        assert server.client.post("/detect", data={"q": GERMAN, "api_key": "no"}).status_code == 403
        settings = server.client.get("/frontend/settings").json()
    assert settings["keyRequired"] is True
    assert settings["language"] == {
        "source": {"code": "en", "name": "English"},
        "target": {"code": "de", "name": "German"},
    }
