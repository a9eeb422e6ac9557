import pytest

from dragoman.server.http.misspellings import misspelt_fields
from dragoman.server.routes.deepl.document_routes import DeepLDocumentRequest
from dragoman.server.routes.deepl.texts import DeepLTranslateRequest
from dragoman.server.routes.documents import FileRequest
from dragoman.server.routes.translate_request import TranslateRequest
from tests.support.server import running_server

MODELS = [TranslateRequest, FileRequest, DeepLTranslateRequest, DeepLDocumentRequest]
# What clients of LibreTranslate, DeepL and DeepLX send, and what web libraries add.
LIBRETRANSLATE = "q text source target format alternatives api_key apiKey secret token _ callback"
DEEPL = (
    "text source_lang target_lang auth_key show_billed_characters preserve_formatting style_id "
    "tag_handling tag_handling_version translation_memory_threshold enable_beta_languages "
    "include_beta_languages enable_watermark split_sentences formality glossary_id"
)


def slips(name):
    for at in range(len(name)):
        yield name[:at] + name[at + 1 :]
        yield name[:at] + "z" + name[at + 1 :]
        yield name[: at + 1] + name[at:]
        yield name[:at] + name[at + 1 : at + 2] + name[at] + name[at + 2 :]
    yield from (name.title().replace("_", ""), name.replace("_", "-"), f"{name}[]")


@pytest.mark.parametrize("model", MODELS)
def test_every_slip_of_one_letter_is_noticed(model):
    schema = model.model_json_schema()
    optional = schema["properties"].keys() - schema["required"]
    wrong = {slip for name in optional for slip in slips(name)} - set(model.model_fields)
    assert [name for name in wrong if not misspelt_fields([name], model)] == []


@pytest.mark.parametrize("model", MODELS)
def test_what_real_clients_send_raises_no_alarm(model):
    names = DEEPL if model.__name__.startswith("DeepL") else LIBRETRANSLATE
    assert [name for name in names.split() if misspelt_fields([name], model)] == []


def test_the_warning_reaches_the_reply_of_each_api(capitals):
    pair, file = {"source": "en", "target": "de"}, {"file": ("a.txt", "Hello.")}
    deepl = {"text": "Hi.", "source_lang": "EN", "target_lang": "DE", "glosary_id": "1"}
    with running_server(capitals) as server:
        post = server.client.post
        handle = post("/v2/document", data=deepl, files=file).json()
        replies = [
            server.translate(glosary={"a": "b"}),
            post("/translate", params=pair | {"q": "Hi.", "glosary": "{}"}),
            post("/documents", data=pair | {"glosary": "{}"}, files=file),
            post("/translate_file", data=pair | {"glosary": "{}"}, files=file),
            post("/v2/translate", data=deepl),
            post(f"/v2/document/{handle['document_id']}", json=handle),
        ]
        assert server.translate(glosary={}, glossary={}).json()["warnings"] == []
    for reply in replies:
        [warning] = reply.json()["warnings"]
        assert warning["code"] == "unknown_field"
        assert "was ignored; did you mean 'glossary" in warning["message"]
