"""DeepL's routes over a scripted translator. tests/clients runs the real clients."""

import pytest

from dragoman.server.accounts.key_ring import name_of_fixed_key
from dragoman.text.options import TextOptions
from tests.support.routed_service import routed_service
from tests.support.server import running_server

KEY = {"Authorization": "DeepL-Auth-Key first"}
OWNER = name_of_fixed_key("first")


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    return routed_service(tmp_path_factory.mktemp("deepl"), "de-en", "en-pt", "en-no")


@pytest.fixture(scope="module")
def server(service):
    with running_server(service, api_key=["first", "second"], max_items=3) as server:
        yield server


def translate(server, headers=KEY, **fields):
    body = {"text": ["Hallo"], "source_lang": "DE", "target_lang": "EN-GB"} | fields
    return server.client.post("/v2/translate", json=body, headers=headers)


def test_the_reply_keeps_the_order_and_counts_characters(server):
    assert translate(server, text=["eins", "zwölf 🙂"]).json() == {
        "translations": [
            {"text": "EINS", "detected_source_language": "DE", "billed_characters": 4},
            {"text": "ZWÖLF 🙂", "detected_source_language": "DE", "billed_characters": 7},
        ]
    }


def test_a_form_means_the_same_as_json(server, service):
    common = {"text": ["a", "b"], "target_lang": "en-us", "tag_handling": "xml"}
    as_json = {"ignore_tags": ["x", "y"], "split_sentences": 0, "outline_detection": True}
    as_form = {"ignore_tags": "x, y", "split_sentences": "0", "outline_detection": "1"}
    server.client.post("/v2/translate", json=common | as_json, headers=KEY).raise_for_status()
    server.client.post("/v2/translate", data=common | as_form, headers=KEY).raise_for_status()
    options = TextOptions(format="xml", ignore_tags=("x", "y"), split_sentences=False, owner=OWNER)
    call = {"texts": ["a", "b"], "source": "auto", "target": "en-us", "model": None, "memory": None}
    assert service.calls[-2:] == [call | {"options": options}] * 2


@pytest.mark.parametrize(
    ("name", "fields"),
    [
        ("custom_instructions", {"custom_instructions": ["Be brief."] * 11}),
        ("glossary_ids", {"glossary_id": "1", "glossary_ids": ["2"]}),
        ("style_id", {"style_id": "1"}),
        ("formality", {"formality": "most"}),
        ("model_type", {"model_type": "quality_optimized"}),
        ("tag_handling", {"tag_handling": "pdf"}),
        ("target_lang", {"target_lang": None}),
        ("text", {"text": []}),
        ("text", {"text": [1]}),
        ("limit is 3", {"text": list("abcd")}),
    ],
)
def test_what_cannot_be_done_is_refused_by_name(server, name, fields):
    response = translate(server, **fields)
    assert response.status_code == 400
    assert name in response.json()["message"]


@pytest.mark.parametrize(
    "fields",
    [
        {"context": "About banks.", "glossary_ids": []},
        {"formality": "prefer_more"},
        {"preserve_formatting": True, "show_billed_characters": True},
    ],
)
def test_options_that_demand_nothing_are_accepted(server, fields):
    assert translate(server, **fields).status_code == 200


def test_the_options_for_tags_and_lines_reach_the_translator(server, service):
    tags = {"splitting_tags": ["p"], "non_splitting_tags": "b,i", "outline_detection": False}
    translate(server, tag_handling="xml", split_sentences="nonewlines", **tags)
    assert service.calls[-1]["options"] == TextOptions(
        format="xml",
        splitting_tags=("p",),
        non_splitting_tags=("b", "i"),
        outline_detection=False,
        split_at_newlines=False,
        owner=OWNER,
    )


def test_a_preferred_model_type_is_answered_with_the_real_one(server):
    [translation] = translate(server, model_type="prefer_quality_optimized").json()["translations"]
    assert translation["model_type_used"] == "latency_optimized"


@pytest.mark.parametrize("path", ["/v2/translate", "/v2/languages", "/v2/usage"])
@pytest.mark.parametrize("headers", [{}, {"Authorization": "DeepL-Auth-Key wrong"}])
def test_a_missing_or_wrong_key_is_403(server, path, headers):
    response = server.client.post(path, headers=headers)
    assert (response.status_code, list(response.json())) == (403, ["message", "code"])


def test_languages_are_spelt_as_the_clients_need_them(server):
    def codes(query):
        return [each["language"] for each in server.client.get(query, headers=KEY).json()]

    assert codes("/v2/languages") == ["DE", "EN"]
    assert codes("/v2/languages?type=target") == ["EN-GB", "EN-US", "NB", "PT-BR", "PT-PT"]


def test_usage_counts_both_apis_for_one_key(server):
    second = {"Authorization": "DeepL-Auth-Key second"}
    translate(server, second, text=["vier"])
    server.translate("sieben!", api_key="second")
    translate(server, text=["with the other key"])
    assert server.client.get("/v2/usage", headers=second).json()["character_count"] == 11
    assert server.metric("dragoman_requests_total", route="/v2/translate", status="200") >= 2
