"""How the page's files are served. tests/clients drives the page itself in a browser."""

import re

import pytest

from tests.support.scripted_service import ScriptedService
from tests.support.server import running_server


@pytest.fixture(scope="module")
def client():
    with running_server(ScriptedService(), api_key=["key"]) as server:
        yield server.client


@pytest.mark.parametrize("path", ["/", "/docs"])
def test_a_page_needs_no_key_and_no_other_host(client, path):
    response = client.get(path)
    policy = response.headers["content-security-policy"]
    assert policy.startswith("default-src 'none';")
    assert not re.search(r"unsafe|http|\*", policy)
    addresses = re.findall(r'(?:src|href)="([^"#][^"]*)"', response.text)
    assert addresses
    for address in addresses:
        assert re.fullmatch(r"docs|static/[\w./-]+", address)
        assert client.get(f"/{address}").status_code == 200


def test_an_unchanged_file_is_not_sent_again(client):
    etag = client.get("/static/main.js").headers["etag"]
    assert client.get("/static/main.js", headers={"If-None-Match": etag}).status_code == 304


@pytest.mark.parametrize("name", ["missing.js", "%2e%2e", "..%2fpage.py", "%00", "x" * 1000])
def test_any_other_name_is_404(client, name):
    assert client.get(f"/static/{name}").status_code == 404
