"""Servers for the real clients and the browser, and a tab in that."""

import pytest

from tests.support.browser import CHROMIUM, headless_chromium
from tests.support.page import choose, visit
from tests.support.routed_service import routed_service
from tests.support.server import running_server


@pytest.fixture(scope="package")
def server(t5_small):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("no_proxy", "*")  # the clients would send loopback requests to a proxy too
        with running_server([t5_small], api_key=["the-key"]) as server:
            yield server


@pytest.fixture
def key(server):
    return server.gateway.settings.api_key[0]


@pytest.fixture(scope="module")
def context():
    if not CHROMIUM:
        pytest.skip("needs Chromium: run .ci/install-clients")
    with headless_chromium() as browser:
        yield browser.new_context(permissions=["clipboard-read", "clipboard-write"])


@pytest.fixture(scope="module")
def shared_tab(context):
    return context.new_page()


@pytest.fixture
def tab(shared_tab):
    """Fails the test if a script throws, breaks the security policy, or asks another host."""
    problems = []
    listeners = {
        "pageerror": lambda error: problems.append(error),
        "console": lambda entry: "Security Policy" in entry.text and problems.append(entry.text),
        "request": lambda asked: "//127.0.0.1:" not in asked.url and problems.append(asked.url),
    }
    for event, listener in listeners.items():
        shared_tab.on(event, listener)
    yield shared_tab
    shared_tab.unroute_all(behavior="ignoreErrors")
    shared_tab.evaluate("localStorage.clear()")
    shared_tab.goto("about:blank")
    for event, listener in listeners.items():
        shared_tab.remove_listener(event, listener)
    assert not problems


@pytest.fixture
def scripted_server(tab, tmp_path):
    """Opens the page on a server that translates into capitals."""
    service = routed_service(tmp_path, "en-de", "de-en", "en-fr", "en-es", "es-en")
    with running_server(service, max_characters=200, max_file_bytes=100_000) as server:
        visit(tab, server.url)
        choose(tab, "from", "English")
        choose(tab, "into", "German")
        yield server
        service.release.set()


@pytest.fixture
def scripted(scripted_server):
    return scripted_server.gateway.service
