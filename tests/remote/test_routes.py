"""A large model behind both APIs, with DeepL's own client."""

import io

import deepl
import pytest

from dragoman.server.running import load_service
from tests.support.large_model import Reply
from tests.support.server import running_server, wait_until


@pytest.fixture
def server(large, parrot):
    """The large model serves German, and the local one French."""
    large.answer = lambda _: "Komm bitte herein."
    with running_server(load_service, model=[large.ref("languages=en+de"), parrot]) as server:
        yield server


@pytest.fixture
def client(server):
    return deepl.DeepLClient("any", server_url=server.url)


def test_guidance_reaches_the_model_from_both_apis(large, server, client):
    guidance = {"formality": "less", "context": "A door.", "custom_instructions": ["Be kind."]}
    result = client.translate_text("Do come in.", source_lang="EN", target_lang="DE", **guidance)
    assert result.text == "Komm bitte herein."
    form = {"q": "Please come in.", "source": "en", "target": "de"} | guidance
    assert server.client.post("/translate", data=form).json()["model"] == "big"
    assert len(large.calls) == 2
    for call in large.calls:
        for words in ("informal", "A door.", "Be kind."):
            assert words in call["messages"][0]["content"]


def test_a_file_follows_its_formality_or_is_refused_at_once(large, client):
    output, asked = io.BytesIO(), {"filename": "a.txt", "formality": "more"}
    client.translate_document(b"Do come in.", output, source_lang="EN", target_lang="DE", **asked)
    assert output.getvalue() == b"Komm bitte herein."
    assert "polite" in large.calls[0]["messages"][0]["content"]
    with pytest.raises(deepl.DeepLException, match="needs a large model"):
        client.translate_document_upload(b"Entrez.", source_lang="FR", target_lang="EN-GB", **asked)


def test_only_a_large_model_limits_the_context(server):
    context = "Nearby. " * 1000
    assert "at most 4,000" in server.translate(context=context).json()["error"]
    assert server.translate(context=context, model="parrot").status_code == 200


def test_it_is_listed_without_its_address(large, server, client):
    info = server.client.get("/info")
    assert [each["name"] for each in info.json()["models"]] == ["big", "parrot"]
    assert str(large.server_port) not in info.text
    assert all(each.supports_formality for each in client.get_target_languages())


def test_a_client_that_leaves_ends_its_calls(large, server):
    large.answer = lambda _: Reply(hang=True)
    with server.send_only("Do come in."):
        wait_until(lambda: large.in_flight == 1)
    wait_until(lambda: large.in_flight == 0, patience=30)
