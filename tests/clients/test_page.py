"""The web page in headless Chromium: with real models, and with a scripted one for faults."""

import io

import docx
import pytest
from playwright.sync_api import expect

from dragoman.errors import EngineError
from tests.support.firefox import real_firefox_bundle
from tests.support.office import run, word_file
from tests.support.page import button, choose, drop, saved, translation, visit, write
from tests.support.pdf import extracted, flowed, paragraph
from tests.support.scripted_service import HOLD
from tests.support.server import running_server, wait_until

ENGLISH = "The house is wonderful."
GERMAN = "Das Haus ist wunderbar."


@pytest.fixture
def page(tab, server, key):
    visit(tab, server.url)
    tab.get_by_label("API key").fill(key)
    return tab


def test_typing_copying_and_changing_the_language(page):
    page.get_by_label("Text to translate").press_sequentially(ENGLISH)
    expect(translation(page)).to_have_text(GERMAN)
    page.get_by_role("button", name="Copy").click()
    expect(page.get_by_role("status")).to_have_text("Copied")
    assert page.evaluate("navigator.clipboard.readText()") == GERMAN
    choose(page, "into", "French")
    expect(translation(page)).to_contain_text("maison")


def test_an_alternative_changes_places_with_the_translation(page):
    write(page, ENGLISH)
    expect(translation(page)).to_have_text(GERMAN)
    first = page.locator("#alternatives button").first
    alternative = first.text_content()
    first.click()
    expect(translation(page)).to_have_text(alternative)
    expect(first).to_have_text(GERMAN)
    translation(page).hover()
    translation(page).get_by_text("Haus", exact=True).hover()
    expect(page.locator("#source-words .linked")).to_have_text(["house"])


def test_pointing_and_arrow_keys_light_up_aligned_words(page):
    write(page, f"🙂 Good morning! {ENGLISH}")
    expect(translation(page)).to_contain_text(GERMAN)
    page.route("**/translate", lambda route: route.abort())  # which would be charged
    translation(page).hover()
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
    page.get_by_text("Your own terms").click()
    page.get_by_label("Term in the original").fill("house")
    page.get_by_label("Its translation").first.fill("Landgut")
    expect(translation(page)).to_contain_text("Landgut")
    page.reload()
    expect(page.get_by_text("1 term", exact=True)).to_be_visible()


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
    choose(page, "from", "Detect language")
    write(page, GERMAN)
    expect(page.get_by_label("Translate from")).to_have_value("German (detected)")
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
    tab.route("**/translate", lambda route: route.fulfill(status=429, json={}), times=1)
    write(tab, f"{HOLD} on")
    expect(tab.get_by_role("alert")).to_have_text("The server is busy. Trying again in 1 s.")
    scripted.release.set()
    expect(translation(tab)).to_have_text("HOLD ON")


def test_warnings_are_shown(tab, scripted):
    warning = {"item": 0, "code": "lost", "message": "could not place <b>"}
    reply = {"translatedText": "Hallo", "model": "tiny", "warnings": [warning]}
    tab.route("**/translate", lambda route: route.fulfill(json=reply))
    write(tab, "<b>Hello")
    expect(tab.get_by_label("Warnings")).to_have_text("Could not place <b>")


def test_swapping_translates_back(tab, scripted):
    write(tab, "there")
    expect(translation(tab)).to_have_text("THERE")
    with tab.expect_response("**/translate"):
        tab.get_by_label("Swap the languages").click()
    last = scripted.calls[-1]
    assert (last["texts"], last["source"], last["target"]) == (["THERE"], "de", "en")


def test_a_long_text_scrolls_together_with_the_copy_beneath_it(tab, scripted):
    write(tab, "line\n" * 39)
    text_area = tab.get_by_label("Text to translate")
    text_area.press_sequentially("end")
    expect(translation(tab)).to_contain_text("END")
    assert text_area.evaluate("node => node.scrollHeight <= node.clientHeight")
    assert text_area.bounding_box() == tab.locator("#source-words").bounding_box()
    assert tab.locator(".scroller").first.evaluate("node => node.scrollTop") > 0


def test_the_api_reference_renders_from_our_own_files(tab, server):
    tab.goto(f"{server.url}/docs")
    tab.get_by_text("Name the likeliest languages of a text").click()
    expect(tab.get_by_role("button", name="Try it out")).to_be_visible()


def test_swapping_real_models_of_both_directions(tab):
    with running_server([real_firefox_bundle("enpt"), real_firefox_bundle("pten")]) as server:
        visit(tab, server.url)
        choose(tab, "into", "English")
        write(tab, "A minha casa é muito grande e tem um jardim.")
        expect(translation(tab)).to_contain_text("garden")
        button(tab, "Swap the languages").click()
        expect(tab.get_by_label("Translate from")).to_have_value("English")
        expect(tab.get_by_label("Translate into")).to_have_value("Portuguese")
        expect(translation(tab)).to_contain_text("jardim")
        expect(tab.locator("#alternatives button").first).to_be_visible()


def test_offsets_light_up_characters_within_markup(tab, scripted):
    segment = {
        "source": "𠮷 a red car",
        "translation": "红色汽车",
        "offsets": [[4, 7, 0, 1], [8, 11, 3, 4]],
    }
    reply = {
        "translatedText": "<b>红色</b>汽车",
        "model": "m",
        "warnings": [],
        "segments": [segment],
    }
    tab.route("**/translate", lambda route: route.fulfill(json=reply))
    tab.get_by_label("Format of the text").select_option("html")
    write(tab, '<p id="car">𠮷 a  <b>red</b> car</p>')
    expect(translation(tab)).to_contain_text("汽车")
    translation(tab).hover()
    translation(tab).get_by_text("车", exact=True).hover()
    expect(tab.locator("#source-words .linked")).to_have_text(["car"])


def test_doubtful_sentences_are_marked_when_asked_for(tab, scripted_server):
    settings = scripted_server.client.get("/frontend/settings").json() | {"qualityThreshold": 0.5}
    scores = {"Eins.": 0.9, "Zwei drei.": 0.2, "Ja.": None, "Vier.": 0.1}
    segments = [
        {"source": "Source", "translation": text, "quality": score, "offsets": []}
        for text, score in scores.items()
    ]
    warnings = [{"code": "too_short_to_judge", "message": "short one"}]
    reply = {"translatedText": " ".join(scores), "warnings": warnings, "segments": segments}
    reply["model"] = "m"
    tab.route("**/frontend/settings", lambda route: route.fulfill(json=settings))
    tab.route("**/translate", lambda route: route.fulfill(json=reply))
    visit(tab, scripted_server.url)
    tab.get_by_label("Mark doubtful sentences").check()
    with tab.expect_request("**/translate") as asked:
        write(tab, "One. Two three. Yes.")
    assert asked.value.post_data_json["quality"] is True
    expect(translation(tab).locator("mark")).to_have_text(["Zwei drei", "Vier"])
    expect(translation(tab)).to_have_text(reply["translatedText"])
    expect(tab.get_by_role("heading", name="2 doubtful sentences")).to_be_visible()
    expect(tab.locator("#doubtful li")).to_contain_text(["Vier.", "Zwei drei."])
    expect(tab.locator("#warnings li")).to_have_count(0)
    reply["segments"] = segments[:1]
    write(tab, "One.")
    expect(tab.get_by_text("No doubtful sentences")).to_be_visible()


def test_a_language_is_found_by_typing_any_of_its_names(tab, scripted):
    picker = tab.get_by_label("Translate into")
    for typed, language in (("espanol", "Spanish"), ("fr", "French"), ("erm", "German")):
        picker.press_sequentially(typed)
        expect(tab.get_by_role("listbox").get_by_role("option")).to_have_text([language])
        picker.press("Enter")
        expect(picker).to_have_value(language)
    picker.press_sequentially("klingon")
    expect(tab.get_by_role("listbox")).to_have_text("This server has no such language")
    picker.press("Escape")
    expect(picker).to_have_value("German")


def test_an_unserved_language_is_explained(page):
    japanese = "これは日本語で書かれた文章です。今日はとても良い天気ですね。"
    choose(page, "from", "Detect language")
    write(page, japanese)
    expect(page.get_by_role("alert")).to_contain_text("This text seems to be in Japanese")
    drop(page, "a.txt", japanese.encode())
    expect(page.get_by_role("alert")).to_contain_text("This file seems to be in Japanese")


def test_an_old_result_cannot_be_copied_while_a_new_one_is_pending(tab, scripted):
    write(tab, "first")
    expect(button(tab, "Copy")).to_be_enabled()
    write(tab, f"{HOLD} on")
    expect(button(tab, "Copy")).to_be_disabled()


def test_a_wait_is_explained(tab, scripted):
    write(tab, f"{HOLD} on")  # the scripted service lists no model
    expect(tab.locator("#waiting")).to_contain_text("downloading its model for German")
    tab.route("**/health", lambda route: None)
    expect(tab.locator("#waiting")).to_contain_text("The server is not answering")
    scripted.release.set()
    expect(translation(tab)).to_have_text("HOLD ON")
    expect(tab.locator("#waiting")).to_be_hidden()


def test_a_server_that_newly_needs_a_key_gets_a_key_field(tab, scripted_server):
    settings = scripted_server.client.get("/frontend/settings").json() | {"keyRequired": True}
    refusal = {"error": "no key", "code": "key_required"}
    tab.route("**/frontend/settings", lambda route: route.fulfill(json=settings))
    tab.route("**/translate", lambda route: route.fulfill(status=400, json=refusal))
    write(tab, "text")
    expect(tab.get_by_label("API key")).to_be_visible()
    expect(tab.get_by_role("alert")).to_contain_text("Enter your API key")
    tab.unroute_all()
    write(tab, "open again")
    expect(translation(tab)).to_have_text("OPEN AGAIN")
    expect(tab.get_by_label("API key")).to_be_hidden()


def test_clear_resets_the_format_and_can_be_undone(tab, scripted):
    formats, text = tab.get_by_label("Format of the text"), tab.get_by_label("Text to translate")
    formats.select_option("srt")
    write(tab, "typed")
    for undo in (button(tab, "Undo").click, lambda: text.press("Control+z")):
        button(tab, "Clear the text").click()
        expect(formats).to_have_value("text")
        undo()
        expect(text).to_have_value("typed")
        expect(formats).to_have_value("srt")


def add_term(page, term):
    page.get_by_label("Term in the original").last.fill(term)
    page.get_by_label("Its translation").nth(-2).fill(term.upper())


def test_tabs_share_their_terms_and_a_double_click_removes_one(tab, scripted_server, context):
    with context.new_page() as other:
        visit(other, scripted_server.url)
        for count, (page, term) in enumerate([(tab, "one"), (other, "two"), (tab, "three")], 1):
            page.locator("#glossary").evaluate("node => (node.open = true)")
            add_term(page, term)
            for each in (tab, other):
                expect(each.locator("#term-count")).to_contain_text(str(count))
    button(tab, "Remove the term").first.dblclick()
    tab.reload()
    expect(tab.locator("#term-count")).to_have_text("2 terms")


def test_a_stored_glossary_is_offered_for_its_languages(page, server, key):
    terms = {
        "source_lang": "en",
        "target_lang": "de",
        "entries": "house\tVilla",
        "entries_format": "tsv",
    }
    body = {"name": "Estates", "dictionaries": [terms]}
    authorisation = {"Authorization": f"Bearer {key}"}
    assert server.client.post("/v3/glossaries", json=body, headers=authorisation).is_success
    write(page, ENGLISH)
    page.evaluate("dispatchEvent(new Event('focus'))")
    page.locator("#stored-glossary").select_option(label="Estates")
    expect(translation(page)).to_contain_text("Villa")
    choose(page, "into", "French")
    expect(translation(page)).to_contain_text("maison")
    expect(page.locator("#stored-glossary")).to_be_hidden()


def test_a_word_file_is_uploaded_and_saved(page):
    write(page, "typed before")
    drop(page, "Report.docx", word_file(run(ENGLISH)))
    name, content = saved(page)
    assert (name, docx.Document(io.BytesIO(content)).paragraphs[0].text) == (
        "Report.de.docx",
        GERMAN,
    )
    button(page, "Close the file").click()
    expect(page.get_by_label("Text to translate")).to_have_value("typed before")
    expect(button(page, "Save")).to_be_hidden()


def test_subtitles_are_shown_and_saved_with_their_line_ends(page):
    cue = "1\r\n00:00:01,000 --> 00:00:03,000\r\n{}\r\n"
    drop(page, "film.srt", cue.format(ENGLISH).encode())
    expect(translation(page)).to_contain_text(GERMAN)
    assert saved(page) == ("film.de.srt", cue.format(GERMAN).encode())


def test_a_saved_page_without_a_charset_is_marked_as_utf8(tab, scripted):
    drop(tab, "door.html", "<p>Tür “auf”</p>".encode("cp1252"))
    expect(tab.get_by_label("Warnings")).to_contain_text("read as cp1252")
    assert saved(tab)[1] == "<p>TÜR “AUF”</p>".encode("utf-8-sig")


def test_a_pdf_is_uploaded_and_saved(page):
    drop(page, "Report.pdf", flowed([paragraph(ENGLISH)]))
    name, content = saved(page)
    assert (name, extracted(content)) == ("Report.de.pdf", GERMAN)


def test_a_pending_file_shows_progress_and_is_cancelled_by_the_next(tab, scripted):
    drop(tab, "first.txt", b"first")
    expect(button(tab, "Save")).to_be_enabled()
    drop(tab, "second.txt", f"{HOLD} on".encode())
    expect(tab.locator("#file-status")).to_have_text("Translating: 0%")
    wait_until(lambda: scripted.held)
    expect(tab.get_by_role("progressbar")).to_be_visible()
    expect(button(tab, "Save")).to_be_hidden()
    drop(tab, "third.txt", b"third")
    assert saved(tab) == ("third.de.txt", b"THIRD")
    wait_until(lambda: scripted.cancelled)


def test_a_refusal_outlasts_a_late_reply(tab, scripted):
    write(tab, f"{HOLD} on")
    wait_until(lambda: scripted.held)
    tab.locator("#file").set_input_files({"name": "a.rtf", "mimeType": "", "buffer": b"{\\rtf1}"})
    expect(tab.get_by_role("alert")).to_contain_text("a.rtf is an RTF file")
    wait_until(lambda: scripted.cancelled)
    expect(tab.get_by_role("alert")).to_be_visible()
    drop(tab, "long.md", b"word " * 20_001)
    expect(tab.get_by_role("alert")).to_contain_text("long.md is larger than 97 KB")


def test_a_phone_shows_refusals_and_needs_no_sideways_scrolling(tab, scripted):
    desktop = tab.viewport_size
    tab.set_viewport_size({"width": 320, "height": 400})
    drop(tab, f"{'long' * 20}.txt", b"w" * 150)
    expect(translation(tab)).to_have_text("W" * 150)
    rights = tab.locator("html, button:visible, .text:visible").evaluate_all(
        "nodes => nodes.map(node => node.getBoundingClientRect().left + node.scrollWidth)"
    )
    drop(tab, "a.rtf", b"{\\rtf1}")
    for position in (0, 1000):
        tab.evaluate("top => scrollTo(0, top)", position)
        expect(tab.get_by_role("alert")).to_be_in_viewport(ratio=0.99)
    tab.set_viewport_size(desktop)
    assert max(rights) <= 320
