"""Who may use a server, by a request's headers. tests/clients has a real browser send them."""

import pytest

from tests.support.routed_service import routed_service
from tests.support.server import running_server

PAIR = {"source": "en", "target": "de"}
OTHER = "https://other.example"
EVERYTHING = {"texts", "files", "stored"}


def start(folder, **settings):
    return running_server(routed_service(folder, "en-de"), **settings)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    names = {"allowed_host": "https://Mt.Example.com/", "cors_origin": "https://shop.example/"}
    with start(tmp_path_factory.mktemp("sites"), **names) as server:
        yield server


def reach(server, headers):
    """What a sender may use. Each kind of thing must be open to it by all routes, or by none."""
    client, file = server.client, {"file": ("a.txt", "Hello.")}
    entries = PAIR | {"entries": [{"source": "Sign in", "target": "Anmelden"}]}
    client.post("/memories/shop/entries", json=entries).raise_for_status()
    id = client.post("/documents", data=PAIR, files=file).json()["id"]
    text, deepl = PAIR | {"q": "Hi."}, {"text": "Hi.", "source_lang": "EN", "target_lang": "DE"}
    requests = {
        "texts": [
            ("POST", "/translate", {"data": text}),
            ("POST", "/v2/translate", {"json": deepl}),
            ("POST", "/detect", {"params": {"q": "Hi."}}),
        ],
        "files": [
            ("POST", "/documents", {"data": PAIR, "files": file}),
            ("POST", "/translate_file", {"data": PAIR, "files": file}),
            ("POST", "/v2/document", {"data": deepl, "files": file}),
            ("GET", f"/documents/{id}", {}),
            ("DELETE", f"/documents/{id}", {}),
        ],
        "stored": [
            ("POST", "/translate", {"data": text | {"memory": "shop"}}),
            ("POST", "/translate", {"data": text | {"glossary_id": "none"}}),
            ("POST", "/v2/translate", {"data": deepl | {"translation_memory_id": "shop"}}),
            ("POST", "/documents", {"data": PAIR | {"memory": "shop"}, "files": file}),
            ("POST", "/memories/shop/entries", {"json": entries}),
            ("POST", "/memories/shop/import", {"files": file}),
            ("GET", "/memories/shop/export", {}),
            ("GET", "/v3/glossaries", {}),
            ("GET", "/v2/usage", {}),
            ("DELETE", "/memories/shop", {}),
        ],
    }
    reached = set()
    for kind, asked in requests.items():
        replies = [client.request(how, path, headers=headers, **body) for how, path, body in asked]
        refused = [reply.status_code == 403 for reply in replies]
        assert len(set(refused)) == 1, (kind, refused)
        reached |= set() if refused[0] else {kind}
    return reached


@pytest.mark.parametrize(
    "headers",
    [
        {"origin": OTHER},
        {"origin": "null"},  # a sandboxed frame, or a saved page
        {"origin": "http://127.0.0.1:1", "sec-fetch-site": "same-site"},
        {"origin": "https://mt.example.com:8443"},
        {"origin": "https://mt.example.com.other.example"},
        {"origin": "ipfs://other"},
        {"sec-fetch-site": "cross-site", "sec-fetch-mode": "no-cors"},
        {"host": "other.example:8000", "origin": "http://other.example:8000"},
        {"host": "127.0.0.1.other.example", "origin": "http://127.0.0.1.other.example"},
        {"host": "other.example", "origin": OTHER, "sec-fetch-site": "same-origin"},
    ],
)
def test_another_site_gets_nothing(server, headers):
    assert reach(server, headers) == set()
    for method, path in (("GET", "/languages"), ("OPTIONS", "/translate")):
        reply = server.client.request(method, path, headers=headers)
        assert "access-control-allow-origin" not in reply.headers


@pytest.mark.parametrize(
    "headers",
    [
        {"host": "dragoman:8000"},
        {"host": "192.168.1.20:8000", "origin": "http://192.168.1.20:8000"},
        {"host": "[::ffff:10.0.0.1]:8000"},
        {"host": "host.docker.internal:8000"},
        {"host": "dragoman.default.svc.cluster.local."},
        {"host": "MT.example.com", "origin": "https://mt.example.com"},
        {"origin": "https://mt.example.com"},  # through a proxy that rewrites Host
        {"origin": "https://shop.example", "sec-fetch-site": "cross-site"},
        {"origin": "moz-extension://0d1e", "sec-fetch-site": "same-origin"},
        {"origin": "safari-web-extension://0D1E"},
        {"origin": "app://obsidian.md", "sec-fetch-site": "cross-site"},
        {"origin": "http://tauri.localhost"},
        {"sec-fetch-mode": "cors"},  # Node.js
    ],
)
def test_programs_extensions_and_named_sites_get_everything(server, headers):
    assert reach(server, headers) == EVERYTHING


@pytest.mark.parametrize("header", ["host", "x-forwarded-host"])
def test_under_an_unknown_name_a_program_can_only_translate_texts(server, header):
    headers, file = {header: "other.example"}, {"file": ("a.txt", "Hello.")}
    assert reach(server, headers) == {"texts"}
    link = server.client.post("/translate_file", data=PAIR, files=file).json()["translatedFileUrl"]
    assert "--allowed-host" in server.client.get(link, headers=headers).json()["error"]
    assert server.client.get("/ready", headers=headers).status_code == 200
    assert "requests_total" not in server.client.get("/metrics", headers=headers).text


def test_a_star_lets_any_site_translate_but_not_reach_what_is_stored(tmp_path):
    with start(tmp_path, cors_origin="*") as server:
        assert reach(server, {"origin": OTHER}) == {"texts", "files"}


def test_with_a_key_neither_the_site_nor_the_name_matters(tmp_path):
    with start(tmp_path, api_key="key") as server:
        server.client.headers["authorization"] = "Bearer key"
        assert reach(server, {"origin": OTHER, "host": "mt.example.com"}) == EVERYTHING
        asking = {"origin": OTHER, "access-control-request-headers": "authorization"}
        allowed = server.client.options("/translate", headers=asking).headers
    assert allowed["access-control-allow-origin"] == OTHER
    assert allowed["access-control-allow-headers"] == "authorization"


@pytest.mark.parametrize("keys", [[], ["key"]])
def test_only_the_chosen_origins_may_read_replies_and_refusals(tmp_path, keys):
    with start(tmp_path, cors_origin="https://a.example/", api_key=keys) as server:
        for origin, allowed in (("https://a.example",) * 2, (OTHER, None)):
            server.client.headers["origin"] = origin
            for reply in (server.translate(api_key="key"), server.translate(q=7)):
                assert reply.headers.get("access-control-allow-origin") == allowed
