"""The web page in headless Chromium: with the real model, and with a scripted one for faults."""

import codecs

import pytest
from playwright.sync_api import expect

from dragoman.errors import EngineError
from dragoman.server.http.refusals import RefusalError
from tests.support.browser import CHROMIUM, headless_chromium
from tests.support.routed_service import routed_service
from tests.support.scripted_service import HOLD
from tests.support.server import running_server, wait_until

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs Chromium: run .ci/install-clients")
expect.set_options(timeout=30_000)

ENGLISH = "The house is wonderful."
GERMAN = "Das Haus ist wunderbar."
EMPTY_ZIP = b"PK\x05\x06" + bytes(18)

DROP_FILE = """([name, bytes]) => {
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
  const options = { dataTransfer, bubbles: true, cancelable: true };
  for (const type of ["dragenter", "dragover", "drop"]) {
    document.body.dispatchEvent(new DragEvent(type, options));
  }
}"""


@pytest.fixture(scope="module")
def context():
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
    shared_tab.evaluate("localStorage.clear()")
    for event, listener in listeners.items():
        shared_tab.remove_listener(event, listener)
    assert not problems


def visit(tab, url):
    tab.goto(url)
    expect(tab.get_by_label("Translate into")).not_to_have_value("")


@pytest.fixture
def page(tab, server, key):
    visit(tab, server.url)
    tab.get_by_label("API key").fill(key)
    return tab


@pytest.fixture
def scripted(tab, tmp_path):
    """Opens the page on a server that translates into capitals, and returns its service."""
    service = routed_service(tmp_path, "en-de", "de-en")
    with running_server(service, max_characters=200) as server:
        visit(tab, server.url)
        tab.get_by_label("Translate from").select_option("en")
        yield service


def write(page, text):
    page.get_by_label("Text to translate").fill(text)


def translation(page):
    return page.get_by_role("group", name="Translation")


def drop(page, name, content):
    page.evaluate(DROP_FILE, [name, list(content)])


def saved(page):
    with page.expect_download() as download:
        page.get_by_role("button", name="Save").click()
    return download.value.suggested_filename, download.value.path().read_bytes()


def test_typing_copying_and_changing_the_language(page):
    page.get_by_label("Text to translate").press_sequentially(ENGLISH)
    expect(translation(page)).to_have_text(GERMAN)
    page.get_by_role("button", name="Copy").click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()") == GERMAN
    page.get_by_label("Translate into").select_option(label="French")
    expect(translation(page)).to_contain_text("maison")


def test_an_alternative_changes_places_with_the_translation(page):
    write(page, ENGLISH)
    expect(translation(page)).to_have_text(GERMAN)
    first = page.locator("#alternatives button").first
    alternative = first.text_content()
    first.click()
    expect(translation(page)).to_have_text(alternative)
    expect(first).to_have_text(GERMAN)


def test_pointing_and_arrow_keys_light_up_aligned_words(page):
    write(page, f"Good morning! {ENGLISH}")
    translation(page).get_by_text("Haus", exact=True).hover()
    expect(page.locator("#source-words .linked")).to_have_text(["house"])
    page.locator("#source-words").get_by_text("wonderful").hover(force=True)
    expect(translation(page).locator(".linked")).to_contain_text(["wunderbar"])
    page.mouse.move(0, 0)
    translation(page).press("ArrowRight")
    translation(page).press("ArrowRight")
    expect(page.get_by_role("status")).to_have_text("Morgen: morning")


def test_a_glossary_term_is_used_and_remembered(page):
    write(page, ENGLISH)
    page.get_by_text("Glossary").click()
    page.get_by_label("Term in the original").fill("house")
    page.get_by_label("Its translation").first.fill("Landgut")
    expect(translation(page)).to_contain_text("Landgut")
    page.reload()
    expect(page.get_by_text("1 term", exact=True)).to_be_visible()


def test_dropped_subtitles_are_saved_with_their_line_ends(page):
    cue = "1\r\n00:00:01,000 --> 00:00:03,000\r\n{}\r\n"
    drop(page, "film.SRT", cue.format(ENGLISH).encode())
    expect(translation(page)).to_contain_text(GERMAN)
    expect(page.get_by_label("Format of the text")).to_have_value("srt")
    assert saved(page) == ("film.de.SRT", cue.format(GERMAN).encode())


@pytest.mark.parametrize("format", ["text", "html", "markdown"])
def test_markup_stays_text(page, format):
    markup = "<script>window.ran = true</script>\n\n<img src=x onerror='window.ran = true'>"
    page.get_by_label("Format of the text").select_option(format)
    write(page, f"{ENGLISH}\n\n{markup}")
    expect(translation(page)).to_contain_text(GERMAN)
    expect(translation(page)).to_contain_text("<script>")
    assert page.locator("main script, main img").count() == 0
    assert page.evaluate("window.ran") is None


def test_a_detected_language_is_named(page):
    page.get_by_label("Translate from").select_option(label="Detect language")
    write(page, GERMAN)
    expect(page.get_by_label("Translate from")).to_contain_text("German (detected)")
    expect(page.get_by_text("Already in German")).to_be_visible()


def test_the_key_is_asked_for_and_checked(page):
    page.get_by_label("API key").fill("")
    write(page, ENGLISH)
    expect(page.get_by_role("alert")).to_contain_text("Enter your API key")
    page.get_by_label("API key").fill("wrong")
    expect(page.get_by_role("alert")).to_contain_text("key is not one of")


def test_a_stale_request_is_cancelled(tab, scripted):
    expect(tab.get_by_label("API key")).to_be_hidden()
    write(tab, f"{HOLD} this")
    wait_until(lambda: scripted.held)
    write(tab, "newer")
    expect(translation(tab)).to_have_text("NEWER")
    wait_until(lambda: scripted.cancelled)


def test_a_server_error_replaces_the_old_translation(tab, scripted):
    write(tab, "first")
    expect(translation(tab)).to_have_text("FIRST")
    scripted.error = EngineError("decoding <b>failed</b>")
    write(tab, "second")
    expect(tab.get_by_role("alert")).to_have_text("Decoding <b>failed</b>")
    expect(translation(tab)).to_be_empty()
    scripted.error = None
    tab.get_by_role("button", name="Try again").click()
    expect(translation(tab)).to_have_text("SECOND")
    expect(tab.get_by_role("alert")).to_be_hidden()


def test_a_busy_server_is_asked_again(tab, scripted):
    scripted.error = RefusalError(429, "the queue is full", retry_after=1)
    write(tab, "patience")
    expect(tab.get_by_role("alert")).to_have_text("The server is busy. Trying again in 1 s.")
    scripted.error = None
    expect(translation(tab)).to_have_text("PATIENCE")


def test_warnings_are_shown(tab, scripted):
    warning = {"item": 0, "code": "lost", "message": "could not place <b>"}
    reply = {"translatedText": "Hallo", "model": "tiny", "warnings": [warning]}
    tab.route("**/translate", lambda route: route.fulfill(json=reply), times=1)
    write(tab, "<b>Hello")
    expect(tab.get_by_label("Warnings")).to_have_text("Could not place <b>")


def test_swapping_translates_back(tab, scripted):
    write(tab, "there")
    expect(translation(tab)).to_have_text("THERE")
    with tab.expect_response("**/translate"):
        tab.get_by_label("Swap the languages").click()
    last = scripted.calls[-1]
    assert (last["texts"], last["source"], last["target"]) == (["THERE"], "de", "en")


def test_files_are_read_as_people_save_them(tab, scripted):
    for encoding in ("utf-8-sig", "utf-16", "utf-16-be", "cp1252"):
        drop(tab, "menu.txt", f"café “{encoding}”".encode(encoding))
        expect(translation(tab)).to_have_text(f"CAFÉ “{encoding.upper()}”")
        assert scripted.calls[-1]["texts"] == [f"café “{encoding}”"]
    expect(tab.get_by_label("Warnings")).to_contain_text("read as cp1252")
    assert saved(tab) == ("menu.de.txt", codecs.BOM_UTF8 + "CAFÉ “CP1252”".encode())


def test_binary_and_oversized_files_are_refused_untranslated(tab, scripted):
    picker = tab.locator("input[type=file]")
    picker.set_input_files({"name": "a.zip", "mimeType": "", "buffer": EMPTY_ZIP})
    expect(tab.get_by_role("alert")).to_contain_text("a.zip")
    drop(tab, "long.md", b"word " * 200)
    expect(tab.get_by_role("alert")).to_contain_text("long.md is over the limit of 200")
    assert not scripted.calls


def test_a_phone_needs_no_sideways_scrolling(tab, scripted):
    desktop = tab.viewport_size
    tab.set_viewport_size({"width": 320, "height": 640})
    drop(tab, f"{'long' * 20}.txt", b"w" * 150)
    expect(translation(tab)).to_have_text("W" * 150)
    rights = tab.locator("html, button:visible, .text").evaluate_all(
        "nodes => nodes.map(node => node.getBoundingClientRect().left + node.scrollWidth)"
    )
    tab.set_viewport_size(desktop)
    assert max(rights) <= 320


def test_a_long_text_scrolls_together_with_the_copy_beneath_it(tab, scripted):
    write(tab, "line\n" * 39)
    text_area = tab.get_by_label("Text to translate")
    text_area.press_sequentially("end")
    assert text_area.evaluate("node => node.scrollHeight <= node.clientHeight")
    assert text_area.bounding_box() == tab.locator("#source-words").bounding_box()
    assert tab.locator(".scroller").first.evaluate("node => node.scrollTop") > 0


def test_the_api_reference_renders_from_our_own_files(tab, server):
    tab.goto(f"{server.url}/docs")
    tab.get_by_text("Name the likeliest languages of a text").click()
    expect(tab.get_by_role("button", name="Try it out")).to_be_visible()
