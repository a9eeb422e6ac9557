"""The routes of browser and desktop translators, over a scripted translator."""

import pytest

from tests.support.bundles import parrot_bundle
from tests.support.routed_service import routed_service
from tests.support.server import running_server

KEY = "a+b/c="  # as `openssl rand -base64` writes them
DEEPLX = {"text": "Hello", "source_lang": "en", "target_lang": "de"}
IMMERSIVE = {"text_list": ["Hello", "", "a {0}"], "source_lang": "en", "target_lang": "de"}
LIBRETRANSLATE = {"q": "Hello", "source": "en", "target": "de"}
REQUESTS = [("/deeplx", DEEPLX), ("/translate", DEEPLX), ("/imme", IMMERSIVE)]
either_path = pytest.mark.parametrize("path", ["/deeplx", "/translate"])


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    return routed_service(tmp_path_factory.mktemp("deeplx"), "en-de")


@pytest.fixture(scope="module")
def server(service):
    with running_server(service, max_items=3) as server:
        yield server


@pytest.fixture(scope="module")
def keyed(tmp_path_factory):
    service = routed_service(tmp_path_factory.mktemp("keyed"), "en-de")
    with running_server(service, api_key=[KEY]) as server:
        yield server


@either_path
def test_deeplxs_reply(server, path):
    reply = server.client.post(path, json=DEEPLX).json()
    assert isinstance(reply.pop("id"), int)
    assert reply == {
        "code": 200,
        "data": "HELLO",
        "alternatives": [],
        "source_lang": "EN",
        "target_lang": "DE",
        "method": "Free",
    }


@pytest.mark.parametrize("source", [None, "", "auto", "AUTO"])
@pytest.mark.parametrize(("path", "body"), REQUESTS)
def test_the_source_may_be_left_open(parrots, path, body, source):
    sentence = "The house is wonderful, and so is the garden."
    asked = body | {"text": sentence, "text_list": [sentence], "source_lang": source}
    reply = parrots.client.post(path, json=asked).json()
    assert (
        reply.get("source_lang") == "EN" or reply["translations"][0]["detected_source_lang"] == "en"
    )


def test_tag_handling_is_the_format(server, service):
    server.client.post("/deeplx", json=DEEPLX | {"tag_handling": "html"}).raise_for_status()
    assert service.calls[-1]["options"].format == "html"


@either_path
@pytest.mark.parametrize("wrong", [{"text": None}, {"text": ["a"]}, {"tag_handling": "pdf"}])
def test_deeplxs_errors_name_the_field(server, path, wrong):
    reply = server.client.post(path, json=DEEPLX | wrong)
    assert (reply.status_code, reply.json()["code"]) == (400, 400)
    assert next(iter(wrong)) in reply.json()["message"]


def test_a_stray_target_lang_does_not_change_the_protocol(server):
    assert server.translate("a", target_lang="fr").json()["translatedText"] == "A"
    as_text = {"text": "a", "source": "en", "target": "de", "target_lang": "fr"}
    assert server.client.post("/translate", json=as_text).json()["translatedText"] == "A"
    assert "target" in server.translate("a", target=None, target_lang="de").json()["error"]


def test_immersive_translates_lists(server):
    def post(**fields):
        return server.client.post("/imme", json=IMMERSIVE | fields).json()

    texts = ["HELLO", "", "A {0}"]
    assert post() == {"translations": [{"detected_source_lang": "en", "text": x} for x in texts]}
    assert post(text_list=[]) == {"translations": []}
    assert "text_list" in post(text_list="Hello")["error"]
    assert "the limit is 3" in post(text_list=["a"] * 4)["error"]


def test_a_paragraph_in_an_unserved_language_does_not_fail_a_page(tmp_path):
    english = "My brother bought the house on Friday, and he is very happy with it."
    french = "Bonjour, je voudrais acheter une grande maison au bord de la mer."
    with running_server([parrot_bundle(tmp_path / "model")]) as server:
        mixed, foreign = (
            server.client.post("/imme", json={"text_list": texts, "target_lang": "de"}).json()
            for texts in ([english, french], [french, french])
        )
    assert mixed["translations"][0]["text"] != english
    assert mixed["translations"][1] == {"detected_source_lang": "fr", "text": french}
    assert (1, "uncertain_language") in [(w["item"], w["code"]) for w in mixed["warnings"]]
    assert foreign["code"] == "unsupported_language"


def test_each_protocol_gets_its_own_codes_back(tmp_path):
    bundle = parrot_bundle(tmp_path / "model", pairs=["zh-de", "zt-de", "tl-de"])
    with running_server([bundle]) as server:
        for code, at_deeplx in (("zh-CN", "ZH"), ("zh-TW", "ZH-HANT"), ("fil", "TL")):
            asked = IMMERSIVE | DEEPLX | {"source_lang": code}
            reply = server.client.post("/imme", json=asked).json()
            assert reply["translations"][0]["detected_source_lang"] == code
            assert server.client.post("/deeplx", json=asked).json()["source_lang"] == at_deeplx


@pytest.mark.parametrize(
    ("path", "body"), [*REQUESTS, ("/translate", LIBRETRANSLATE), ("/v2/translate", DEEPLX)]
)
def test_every_way_to_send_a_key(keyed, path, body):
    post = keyed.client.post
    for query in (f"token={KEY}", "a=b&token=a%2Bb%2Fc%3D", f"api_key={KEY}", f"auth_key={KEY}"):
        assert post(f"{path}?{query}", json=body).is_success, query
    for scheme in ("Bearer", "DeepL-Auth-Key"):
        assert post(path, json=body, headers={"Authorization": f"{scheme} {KEY}"}).is_success
    assert post(f"{path}?token={KEY}", json=body, headers={"Authorization": "Bearer"}).is_success
    assert post(path, data=body | {"auth_key": KEY}).is_success
    assert post(f"{path}?csrftoken={KEY}", json=body).is_client_error


@either_path
@pytest.mark.parametrize("query", ["", "?token=", "?token=%ff"])
def test_deeplx_refuses_a_missing_or_wrong_key_with_401(keyed, path, query):
    reply = keyed.client.post(path + query, json=DEEPLX)
    assert (reply.status_code, reply.json()["code"]) == (401, 401)
    assert "key" in reply.json()["message"]


def test_deepls_auth_key_comes_with_a_file_too(keyed):
    form, file = {"source_lang": "EN", "target_lang": "DE"}, {"file": ("a.txt", b"Hello")}
    assert keyed.client.post("/v2/document", data=form | {"auth_key": KEY}, files=file).is_success
    assert keyed.client.post("/v2/document", data=form, files=file).status_code == 403


@pytest.mark.parametrize(("path", "body"), REQUESTS)
def test_without_keys_extensions_are_served_and_websites_are_not(server, path, body):
    def status(origin):
        headers = {"origin": origin, "sec-fetch-site": "cross-site", "sec-fetch-mode": "cors"}
        return server.client.post(f"{path}?token=any", json=body, headers=headers).status_code

    installed = ("chrome-extension://abc", "moz-extension://abc", "tauri://localhost")
    assert {status(origin) for origin in installed} == {200}
    assert {status(origin) for origin in ("https://other.test", "null")} == {403}


def test_a_form_gets_detected_language_for_a_named_source_too(server):
    reply = server.client.post("/translate", data=LIBRETRANSLATE).json()
    assert reply["detectedLanguage"] == {"confidence": 100, "language": "en"}
    assert "detectedLanguage" not in server.translate().json()
