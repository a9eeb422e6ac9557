"""Each mistake gets a status and one line that names it, and the server carries on."""

import pytest

JSON = "application/json"
FORM = "application/x-www-form-urlencoded"


def assert_refused(server, reply, status, words):
    assert reply.status_code == status
    assert reply.json().keys() >= {"error", "code"}
    assert words in (message := reply.json()["error"])
    assert "\n" not in message
    assert len(message) < 300
    assert server.translate().status_code == 200


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"q": None}, "q is required"),
        ({"q": 7}, "q must be a string or a list of strings"),
        ({"q": ["a", ["b"]]}, "q must be a string or a list of strings"),
        ({"target": None}, "target is required"),
        ({"target": "xx"}, "en-de"),
        ({"target": "auto"}, "en-de"),
        ({"source": "x" * 10_000}, "source must have at most 64"),
        ({"model": "nobody/" + "x\n" * 10_000}, "parrot"),
        ({"format": "pdf"}, "format must be one of text, html, xml"),
        ({"beam_size": 9}, "beam_size must be less than or equal to 8"),
        ({"beam_size": 0}, "beam_size"),
        ({"beam_size": True}, "beam_size must be a valid integer"),
        ({"beam_size": "4"}, "beam_size must be a valid integer"),
        ({"length_penalty": 1e300}, "length_penalty"),
        ({"split_sentences": "perhaps"}, "split_sentences"),
        ({"glossary": ["a"]}, "glossary must be a JSON object"),
        ({"glossary": {"a": 1}}, "glossary must be a JSON object"),
        ({"q": ["a"] * 1025}, "1,025 items and the limit is 1,024"),
        ({"q": ["a" * 100_001] * 2}, "200,002 characters and the limit is 200,000"),
        ({"q": "<b>" * 300 + "a", "format": "html"}, "256"),
    ],
)
def test_a_bad_field(parrots, fields, words):
    assert_refused(parrots, parrots.translate(**fields), 400, words)


@pytest.mark.parametrize(
    ("media_type", "body", "words"),
    [
        (JSON, b'{"q": "a",', "not valid JSON"),
        (JSON, b"", "q is required"),
        (JSON, b'["a"]', "must be a JSON object"),
        (JSON, b'{"q": "\xff"}', "not valid UTF-8"),
        (JSON, b'{"q": "a\\ud800", "source": "en", "target": "de"}', "lone surrogate"),
        (JSON, b'{"q": "a", "source": "en", "target": "\\uDC00"}', "lone surrogate"),
        (JSON, b'{"q": "a", "source": "en", "target": "de", "length_penalty": NaN}', "length_"),
        pytest.param(JSON, b"[" * 100_000, "nested too deeply", id="deep"),
        pytest.param(JSON, b'{"q": ' + b"9" * 5_000 + b"}", "too many digits", id="digits"),
        (FORM, b"q=%ff&source=en&target=de", "not valid UTF-8"),
        pytest.param(FORM, b"q=a&" * 50_000, "too many fields", id="fields"),
        ("multipart/form-data", b"q", "boundary"),
        ("multipart/form-data; boundary=b", b"nonsense", "multipart"),
    ],
)
def test_a_bad_body(parrots, media_type, body, words):
    reply = parrots.client.post("/translate", content=body, headers={"content-type": media_type})
    assert_refused(parrots, reply, 400, words)


@pytest.mark.parametrize("wrap", [b"".join, iter], ids=["declared", "chunked"])
def test_a_body_over_the_limit(parrots, wrap):
    reply = parrots.client.post("/translate", content=wrap([b" " * 100_000] * 30))
    assert_refused(parrots, reply, 413, "2,097,152 bytes")


def test_a_wrong_path_or_method(parrots):
    assert_refused(parrots, parrots.client.get("/nowhere"), 404, "/docs")
    assert_refused(parrots, parrots.client.get("/translate"), 405, "POST")
