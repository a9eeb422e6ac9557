"""Every error has a code, and the manual lists them all."""

import re
from pathlib import Path

import pytest

import dragoman
from dragoman.server.http.refusals import _USUAL_CODES
from tests.support.server import running_server

KEY = {"Authorization": "Bearer key"}
TEXT = {"q": "Hello.", "source": "en", "target": "de"}


@pytest.fixture(scope="module")
def client(parrot):
    with running_server([parrot], api_key=["key"], max_characters=200) as server:
        yield server.client


@pytest.mark.parametrize(
    ("fields", "status", "expected"),
    [
        ({"q": 1}, 400, {"code": "invalid_request"}),
        ({"q": "a" * 201}, 400, {"code": "too_large"}),
        ({"target": "fr"}, 400, {"code": "unsupported_language", "source": "en", "target": "fr"}),
        (
            {"q": "これは日本語で書かれた文章です。", "source": "auto"},
            400,
            {"code": "unsupported_language", "source": "ja", "target": "de"},
        ),
        ({"glossary_id": "gone"}, 404, {"code": "glossary_not_found"}),
        ({"memory": "gone"}, 404, {"code": "memory_not_found"}),
        ({"api_key": None}, 400, {"code": "key_required"}),
        ({"api_key": "wrong"}, 403, {"code": "wrong_key"}),
    ],
)
def test_a_refused_text_has_a_code_beside_its_message(client, fields, status, expected):
    reply = client.post("/translate", json=TEXT | {"api_key": "key"} | fields)
    body = reply.json()
    assert body.pop("error")
    assert (reply.status_code, body) == (status, expected)


@pytest.mark.parametrize(
    ("name", "content", "code"),
    [("a.png", b"\x89PNG", "unsupported_file"), ("a.docx", b"PK\x03\x04", "unreadable_file")],
)
def test_a_refused_file_has_a_code(client, name, content, code):
    reply = client.post("/documents", files={"file": (name, content)}, data=TEXT, headers=KEY)
    assert reply.json()["code"] == code


def test_other_routes_have_codes_too(client):
    assert client.get("/nowhere").json()["code"] == "not_found"
    assert client.get("/translate").json()["code"] == "method_not_allowed"
    assert client.get("/documents/gone", headers=KEY).json()["code"] == "document_not_found"
    deepl = client.post("/v2/translate", json={"text": ["Hi"], "target_lang": "DE"})
    assert (deepl.status_code, list(deepl.json())) == (403, ["message", "code"])


def test_the_manual_lists_exactly_the_codes_of_the_source():
    sources = (path.read_text() for path in Path(dragoman.__file__).parent.rglob("*.py"))
    raising = "\n".join(text for text in sources if "Error" in text)
    raised = {*re.findall(r'\bcode ?= ?"(\w+)"', raising), *_USUAL_CODES.values()}
    manual = (Path(__file__).parents[2] / "docs/errors.md").read_text()
    cells = re.findall(r"^\| [\d, ]+ \|([^|]+)", manual, re.MULTILINE)
    assert set(re.findall(r"`(\w+)`", "".join(cells))) == raised
