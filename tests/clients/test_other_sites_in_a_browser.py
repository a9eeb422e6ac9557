"""What Chromium lets a page and an extension get from a server, all on loopback."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect

from tests.support.browser import CHROMIUM, chromium_with_extension
from tests.support.page import translation, visit, write
from tests.support.routed_service import routed_service
from tests.support.server import running_server

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs Chromium: run .ci/install-clients")

# Gives the status and the body, or "unreadable".
ASK = """async ([url, options]) => {
  try {
    const reply = await fetch(url, options);
    return `${reply.status} ${await reply.text()}`;
  } catch { return "unreadable"; }
}"""
TEXT = {"q": "Sign in", "source": "en", "target": "de", "api_key": "key"}
AS_JSON = {
    "method": "POST",
    "headers": {"content-type": "application/json"},
    "body": json.dumps(TEXT),
}
# None of these has a preflight, so the server hears them whatever it answers.
SEND_BLINDLY = """async (url) => {
  const body = new FormData();
  for (const [name, value] of [["q", "Hi."], ["source", "en"], ["target", "de"]]) {
    body.append(name, value);
  }
  await fetch(`${url}/translate`, { method: "POST", body, mode: "no-cors" });
  body.append("file", new File(["Hello."], "a.txt"));
  const hidden = { method: "POST", body, mode: "no-cors", referrerPolicy: "no-referrer" };
  await fetch(`${url}/documents`, hidden);
  document.body.innerHTML = `<iframe name="out"></iframe>
    <form method="post" target="out" action="${url}/translate?q=Hi&source=en&target=de"></form>`;
  const [frame, form] = document.body.children;
  await new Promise((done) => { frame.onload = done; form.submit(); });
}"""
EMBED = """([tag, attribute, url]) => new Promise((resolve) => {
  const element = Object.assign(document.createElement(tag), { [attribute]: url });
  element.onload = element.onerror = (event) => resolve(event.type);
  document.body.append(element);
})"""
MANIFEST = {
    "manifest_version": 3,
    "name": "A translating extension",
    "version": "1",
    "host_permissions": ["http://127.0.0.1/*"],
    "background": {"service_worker": "background.js"},
    "content_scripts": [{"matches": ["http://*/with-extension"], "js": ["content.js"]}],
}
BACKGROUND = f"""chrome.runtime.onMessage.addListener((asked, _, reply) => {{
  ({ASK})(asked).then(reply);
  return true;
}});"""
CONTENT = f"""(async () => {{
  const asked = [decodeURIComponent(location.hash.slice(1)), {json.dumps(AS_JSON)}];
  const replies = [await chrome.runtime.sendMessage(asked), await ({ASK})(asked)];
  document.body.textContent = JSON.stringify(replies);
}})();"""


class BlankPage(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.send_header("content-type", "text/html")
        self.end_headers()
        self.wfile.write(b"<body></body>")

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def site_port():
    with ThreadingHTTPServer(("127.0.0.1", 0), BlankPage) as site:
        threading.Thread(target=site.serve_forever, args=(0.01,), daemon=True).start()
        yield site.server_port
        site.shutdown()


@pytest.fixture(scope="module")
def tab(tmp_path_factory):
    extension = tmp_path_factory.mktemp("extension")
    (extension / "manifest.json").write_text(json.dumps(MANIFEST))
    (extension / "background.js").write_text(BACKGROUND)
    (extension / "content.js").write_text(CONTENT)
    with chromium_with_extension(extension) as context:
        yield context.new_page()


@contextmanager
def server_with_memory(folder, **settings):
    with running_server(routed_service(folder, "en-de"), **settings) as server:
        entries = TEXT | {"entries": [{"source": "Sign in", "target": "Anmelden"}]}
        server.client.post("/memories/shop/entries", json=entries)
        yield server


def named(server, name):
    return server.url.replace("127.0.0.1", name)


# To an address that is not loopback's, Chromium sends no Sec-Fetch headers over plain HTTP.
@pytest.mark.parametrize(("site", "host"), [("127.0.0.1",) * 2, ("other.test", "mt.test")])
def test_another_sites_page_gets_nothing(tab, site_port, tmp_path, site, host):
    with server_with_memory(tmp_path, allowed_host="mt.test") as server:
        url = named(server, host)
        tab.goto(f"http://{site}:{site_port}")
        for asked in ([f"{url}/translate", AS_JSON], [f"{url}/memories", {}], [f"{url}/info", {}]):
            assert tab.evaluate(ASK, asked) == "unreadable"
        tab.evaluate(SEND_BLINDLY, url)
        assert server.metric("dragoman_requests_total", status="403") == 6
        for how in (("script", "src"), ("object", "data"), ("iframe", "src")):
            events = {tab.evaluate(EMBED, [*how, f"{url}/memories/{x}"]) for x in ("shop", "none")}
            assert len(events) == 1, how
        assert not server.gateway.service.calls


def test_a_page_that_points_its_own_name_at_the_server_gets_nothing(tab, tmp_path):
    with server_with_memory(tmp_path) as server:
        tab.goto(f"{named(server, 'other.test')}/health")  # as after DNS rebinding
        for asked in (
            ["/translate", AS_JSON],
            ["/memories/shop/export", {}],
            ["/memories/shop", {"method": "DELETE"}],
        ):
            assert tab.evaluate(ASK, asked).startswith("403")
        visit(tab, named(server, "other.test"))
        write(tab, "hello")
        expect(tab.get_by_text("--allowed-host").first).to_be_visible()


def test_the_servers_own_page_and_a_named_site_work(tab, site_port, tmp_path):
    site = f"http://shop.test:{site_port}"
    with server_with_memory(tmp_path, allowed_host="mt.test", cors_origin=site) as server:
        visit(tab, named(server, "mt.test"))
        write(tab, "hello")
        expect(translation(tab)).to_have_text("HELLO")
        tab.goto(site)
        assert "SIGN IN" in tab.evaluate(ASK, [f"{named(server, 'mt.test')}/translate", AS_JSON])
        assert "Anmelden" in tab.evaluate(ASK, [f"{server.url}/memories/shop/export", {}])


@pytest.mark.parametrize(
    ("host", "settings", "from_the_page"),
    [
        ("127.0.0.1", {}, False),
        ("mt.test", {}, False),  # for which the extension has no permission
        ("127.0.0.1", {"cors_origin": "*"}, True),
        ("127.0.0.1", {"api_key": "key"}, True),
    ],
)
def test_an_extension_translates(tab, site_port, tmp_path, host, settings, from_the_page):
    """A content script's own requests look like the page's, so they need what the page would."""
    with server_with_memory(tmp_path, **settings) as server:
        tab.goto("about:blank")
        tab.goto(f"http://other.test:{site_port}/with-extension#{named(server, host)}/translate")
        expect(tab.locator("body")).not_to_be_empty()
        background, content_script = json.loads(tab.inner_text("body"))
    assert "SIGN IN" in background
    assert ("SIGN IN" in content_script) == from_the_page
