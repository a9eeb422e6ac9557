"""The web page loses no work, and says what is so. Its translator writes capitals."""

import pytest
from playwright.sync_api import expect

from dragoman.errors import UnavailableError
from dragoman.server.http.refusals import QuotaError
from tests.support.page import button, choose, drop, saved, translation, visit, write
from tests.support.scripted_service import HOLD

ENGLISH = b"The house is wonderful, and my brother bought it on Friday."


def store_glossary(server, name, *sources):
    terms = [{"source_lang": s, "target_lang": "de", "entries": f"{s}\tterm"} for s in sources]
    reply = server.client.post("/v3/glossaries", json={"name": name, "dictionaries": terms})
    return reply.json()["glossary_id"]


def test_swapping_and_clearing_keep_the_typed_text(tab, scripted):
    text, swap = tab.get_by_label("Text to translate"), button(tab, "Swap the languages")
    write(tab, "typed")
    for back in (swap.click, lambda: text.press("Control+z")):
        swap.click()
        expect(text).to_have_value("TYPED")
        back()
        expect(text).to_have_value("typed")
        expect(tab.get_by_label("Translate from")).to_have_value("English")
    button(tab, "Clear the text").click()
    text.press("x")
    button(tab, "Undo").click()
    expect(text).to_have_value("typed")
    write(tab, f"{HOLD} on")
    expect(swap).to_be_disabled()


def test_a_finished_file_stays_until_it_is_asked_for_again(tab, scripted):
    drop(tab, "a.txt", b"house")
    expect(button(tab, "Save")).to_be_enabled()
    expect(button(tab, "Swap the languages")).to_be_disabled()
    tab.get_by_text("Your own terms").click()
    for row, term in enumerate(["Haus", "Heim"]):
        tab.get_by_label("Term in the original").nth(row).fill("house")
        tab.get_by_label("Its translation").nth(row).fill(term)
    expect(tab.locator(".repeated:visible")).to_have_count(1)
    with tab.expect_event("dialog") as leaving:
        tab.evaluate("setTimeout(() => location.reload())")
    leaving.value.dismiss()
    assert (saved(tab), len(scripted.calls)) == (("a.de.txt", b"HOUSE"), 1)
    button(tab, "Translate again").click()
    saved(tab)
    assert [call["options"].glossary for call in scripted.calls] == [{}, {"house": "Haus"}]


def test_a_file_that_was_not_translated_is_not_offered(tab, scripted):
    drop(tab, "empty.txt", b"")
    expect(tab.get_by_role("status")).to_have_text("This file has no text to translate.")
    choose(tab, "from", "Detect language")
    choose(tab, "into", "English")
    drop(tab, "a.txt", ENGLISH)
    expect(tab.get_by_role("status")).to_contain_text("already in English")
    expect(button(tab, "Save")).to_be_hidden()


def test_a_result_that_fails_to_arrive_is_fetched_again(tab, scripted):
    tab.route("**/result", lambda route: route.abort(), times=1)
    drop(tab, "a.html", "<!-- <meta charset=utf-8> --><p>tür</p>".encode())
    assert saved(tab)[1] == "<!-- <meta charset=utf-8> --><p>TÜR</p>".encode("utf-8-sig")


def test_the_chosen_glossary_outlasts_a_failed_list_but_not_its_deletion(tab, scripted_server):
    calls, id = scripted_server.gateway.service.calls, store_glossary(scripted_server, "Ours", "en")
    visit(tab, scripted_server.url)
    tab.locator("#stored-glossary").select_option(label="Ours")
    tab.route("**/v3/glossaries", lambda route: route.abort())
    visit(tab, scripted_server.url)
    write(tab, "one")
    expect(translation(tab)).to_have_text("ONE")
    assert dict(calls[-1]["options"].glossary) == {"en": "term"}
    scripted_server.client.delete(f"/v3/glossaries/{id}")
    write(tab, "two")
    expect(translation(tab)).to_have_text("TWO")
    expect(tab.get_by_label("Warnings")).to_contain_text("no longer on the server")


def test_a_glossary_with_two_sources_applies_where_it_fits(tab, scripted_server):
    store_glossary(scripted_server, "A very long name " * 10, "en", "es")
    visit(tab, scripted_server.url)
    choose(tab, "from", "Detect language")
    tab.locator("#stored-glossary").select_option(index=1)
    write(tab, ENGLISH.decode())
    expect(translation(tab)).to_contain_text("HOUSE")
    assert dict(scripted_server.gateway.service.calls[-1]["options"].glossary) == {"en": "term"}
    desktop = tab.viewport_size
    tab.set_viewport_size({"width": 390, "height": 700})
    overflows = tab.locator("html, #source-language").evaluate_all(
        "nodes => nodes.map(node => node.scrollWidth - node.clientWidth)"
    )
    tab.set_viewport_size(desktop)
    assert overflows == [0, 0]
    drop(tab, "a.txt", b"Das Haus ist wunderbar, und mein Bruder hat es gekauft.")
    expect(tab.get_by_role("status")).to_contain_text("already in German")


def test_a_translation_goes_without_marks_if_their_model_cannot_be_had(tab, scripted, monkeypatch):
    translate = scripted.translate

    async def without_scores(texts, **asked):
        if asked["options"].quality:
            raise UnavailableError("the hub is away", 10, code="quality_unavailable")
        return await translate(texts, **asked)

    monkeypatch.setattr(scripted, "translate", without_scores)
    tab.get_by_label("Mark doubtful sentences").check()
    write(tab, "text")
    expect(translation(tab)).to_have_text("TEXT")
    drop(tab, "a.txt", b"file")
    expect(translation(tab)).to_have_text("FILE")
    expect(tab.get_by_label("Warnings")).to_contain_text("are not marked")


def test_refusals_are_in_plain_words(tab, scripted):
    scripted.error = QuotaError(5, 10, 10)
    write(tab, "text")
    expect(tab.get_by_role("alert")).to_contain_text("quota for the month")
    expect(button(tab, "Try again")).to_be_hidden()
    write(tab, "a" * 201)
    expect(tab.get_by_role("alert")).to_contain_text("Save it as a file")
    drop(tab, "a.png", b"\x89PNG")
    expect(tab.get_by_role("alert")).to_contain_text(
        "a.png is a picture, which can't be translated"
    )


def test_the_pickers_take_what_people_type(tab, scripted):
    source, target = tab.get_by_label("Translate from"), tab.get_by_label("Translate into")
    for typed, language in [("es-MX", "Spanish"), ("castilian", "Spanish"), ("fre", "French")]:
        target.focus()
        target.press_sequentially(typed)
        target.press("Tab")
        expect(target).to_have_value(language)
    tab.get_by_label("Text to translate").press("Control+z")
    expect(tab.get_by_role("listbox")).to_have_count(0)
    choose(tab, "into", "Spanish")
    choose(tab, "into", "English")
    expect(source).to_have_value("Spanish")


@pytest.mark.parametrize(("locale", "target"), [("fr-CA", "French"), ("en-US", "Spanish")])
def test_a_first_target_is_one_of_the_browsers_languages(scripted_server, context, locale, target):
    with context.browser.new_context(locale=locale) as other:
        tab = other.new_page()
        visit(tab, scripted_server.url)
        choose(tab, "from", "English")
        expect(tab.get_by_label("Translate into")).to_have_value(target)


def test_a_new_glossary_starts_with_the_languages_in_use(tab, scripted):
    choose(tab, "into", "Spanish")
    tab.get_by_role("link", name="Glossaries").click()
    button(tab, "New glossary").click()
    expect(tab.locator("dialog [name=target]")).to_have_value("es")


def test_the_panes_scroll_together(tab, scripted):
    write(tab, "line\n" * 39)
    expect(translation(tab)).to_contain_text("LINE")
    left, right = tab.locator(".scroller").all()
    left.evaluate("node => (node.scrollTop = 0)")
    expect(right).to_have_js_property("scrollTop", 0)
    right.evaluate("node => (node.scrollTop = node.scrollHeight)")
    expect(left).not_to_have_js_property("scrollTop", 0)
