"""Reviewing in the web page, and editing what a team stores, with the real model."""

import pytest
from playwright.sync_api import expect

from tests.support.firefox import real_firefox_bundle
from tests.support.page import button, choose, drop, saved, translation, visit, write
from tests.support.server import running_server


@pytest.fixture(scope="module")
def portuguese():
    with running_server([real_firefox_bundle("enpt")]) as server:
        yield server


@pytest.fixture
def page(tab, portuguese):
    visit(tab, portuguese.url)
    choose(tab, "into", "Portuguese")
    return tab


def review(page, name, content):
    drop(page, name, content.encode())
    button(page, "Review").click()
    expect(sentence(page, 1)).to_be_focused()


def sentence(page, number):
    return page.get_by_role("textbox", name=f"Sentence {number}", exact=True)


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def retype(page, text):
    press(page, "Control+a")
    page.keyboard.insert_text(text)


def test_the_whole_loop_by_keyboard(page):
    write(page, "Pin a board to the top of the list. Pin a card to the top of the list.")
    button(page, "Review").click()
    page.locator("#review-memory").select_option(label="New memory…")
    page.keyboard.insert_text("loop")
    press(page, "Enter")
    sentence(page, 1).focus()
    retype(page, "Fixe um quadro no topo.")
    press(page, "Enter")
    expect(sentence(page, 2)).to_be_focused()
    expect(page.locator("#suggestions ins")).to_have_text("card")
    press(page, "Control+1")
    expect(sentence(page, 2)).to_have_text("Fixe um quadro no topo.")
    press(page, "Control+2")
    expect(sentence(page, 2)).to_contain_text("cartão")
    press(page, "Control+z", "End", "Backspace", "!", "Enter")
    expect(page.get_by_text("2 of 2 approved")).to_be_visible()
    with page.expect_download() as download:
        press(page, "Control+s")
    assert download.value.path().read_text() == "Fixe um quadro no topo. Fixe um quadro no topo!"
    page.get_by_role("link", name="Translate").click()
    expect(translation(page)).to_have_text("Fixe um quadro no topo. Fixe um quadro no topo!")


def test_a_chip_is_moved_whole_and_never_lost(page):
    review(page, "a.html", "<p>Hello, <b>{name}</b></p><p>Yes.</p>")
    press(page, "Backspace", "Enter")
    expect(sentence(page, 1)).to_be_focused()
    button(page, "Save").click()
    expect(page.get_by_role("alert")).to_contain_text("Mend this sentence first")
    press(page, "Home", "Control+,")
    expect(page.locator("#helpers-notes")).to_contain_text("out of place")
    press(page, "Shift+ArrowLeft", "Control+x", "End", "Control+v")
    page.evaluate("navigator.clipboard.writeText(' <i>\\nok')")
    press(page, "Control+v", "Control+b")
    chip = sentence(page, 1).locator(".chip").first  # Firefox stops inside one
    chip.evaluate("chip => getSelection().collapse(chip.firstChild, 0)")
    page.wait_for_function("() => !getSelection().focusNode.parentNode.matches('.chip')")
    press(page, "1", "ArrowRight", "2")
    assert saved(page)[1].decode("utf-8-sig").startswith("<p>Olá, 1<b>2{name}</b> &lt;i&gt; ok</p>")


def test_a_key_that_comes_before_the_selection_s_event_spares_the_chip(page):
    review(page, "a.html", "<p>Hello, {name}</p>")
    page.evaluate("addEventListener('selectionchange', event => event.stopPropagation(), true)")
    page.evaluate("navigator.clipboard.writeText('!')")
    chip = sentence(page, 1).locator(".chip")
    chip.evaluate("chip => getSelection().collapse(chip.firstChild, 6)")  # as End does
    press(page, "Control+v")
    expect(sentence(page, 1)).to_have_text("Olá, {name}!", timeout=5000)


def test_an_edit_outlasts_a_lost_connection_and_a_reload(page, portuguese):
    review(page, "a.txt", "The house is big. The garden is small.")
    page.route("**/reviews/*", lambda r: r.abort() if r.request.method == "PATCH" else r.fallback())
    retype(page, "Que casarão.")
    press(page, "Enter")
    expect(page.locator("#review-status")).to_contain_text("This browser is keeping 1 edit")
    page.reload()
    expect(sentence(page, 1)).to_have_text("Que casarão.")
    expect(sentence(page, 2)).to_be_focused()
    button(page, "Save").click()
    expect(page.get_by_role("alert")).to_have_text("The server can't be reached.")
    page.unroute_all()
    assert saved(page)[1].decode() == "Que casarão. O jardim é pequeno."
    assert not page.evaluate("Object.keys(localStorage).filter(name => name.includes('.edit.'))")
    page.get_by_role("link", name="Reviews").click()
    expect(page.locator("#reviews li")).to_contain_text(["1 of 2 approved"])
    button(page, "Delete the review").click()
    button(page, "Delete").click()
    expect(page.get_by_text("No reviews yet")).to_be_visible()


def test_a_lost_reply_is_no_conflict_but_another_tabs_edit_is(page, portuguese):
    def lose_the_reply(route):
        route.fetch()
        route.abort()

    review(page, "a.txt", "The house is big.")
    path, client = f"/reviews/{page.url.rpartition('/')[2]}", portuguese.client
    page.route(f"**{path}", lose_the_reply)
    retype(page, "Que")
    expect(page.locator("#review-status")).to_contain_text("This browser is keeping 1 edit")
    page.keyboard.insert_text(" casa")
    page.unroute_all(behavior="wait")
    assert saved(page)[1].decode() == "Que casa"

    for theirs, keys, kept in [("Lar", [], "Minha"), ("Solar", ["Tab"], "Solar")]:
        client.patch(path, json={"sentences": [{"number": 0, "translation": [theirs]}]})
        sentence(page, 1).focus()
        retype(page, "Nossa" if keys else "Minha")
        expect(page.locator(".conflict blockquote")).to_have_text(theirs)
        page.reload()
        expect(page.locator(".conflict blockquote")).to_have_text(theirs)
        press(page, "Tab", *keys, "Enter")
        assert saved(page)[1].decode() == kept
    sentence(page, 1).press("Control+z")
    expect(sentence(page, 1)).to_have_text("Nossa")


def test_a_long_review_is_drawn_in_part_and_spreads_sorts_and_searches_in_full(page):
    def doubt_the_last(route):
        reply = route.fetch().json()
        if reply["next_cursor"] is None:
            reply["sentences"][-1] |= {"doubtful": True, "quality": 0.2}
        route.fulfill(json=reply)

    page.route("**/sentences?*", doubt_the_last)
    review(page, "a.txt", "Yes.\n\n" * 1499 + "The garden is small.")
    assert page.locator(".sentence").count() <= 120
    retype(page, "Pois.")
    press(page, "Enter")
    expect(sentence(page, 2)).to_have_text("Pois.")
    expect(page.get_by_text("1 of 1,500 approved")).to_be_visible()
    page.get_by_label("Doubtful first").check()
    expect(page.locator(".sentence").first).to_contain_text("The garden is small.")
    page.get_by_label("Search the sentences").fill("jardim")
    press(page, "Enter")
    expect(sentence(page, 1500)).to_be_focused()
    expect(page.locator(".sentence")).to_have_count(1)


def test_arabic_runs_from_the_right_even_after_a_latin_word(page, portuguese):
    def into_arabic(route):
        route.fulfill(json=route.fetch().json() | {"target": "ar"})

    arabic = "PDF غير مدعوم!"
    review(page, "a.txt", "PDF is not supported!")
    page.route("**/reviews/*", into_arabic)
    page.reload()
    sentence(page, 1).fill(arabic)
    expect(sentence(page, 1)).to_have_css("direction", "rtl")
    expect(page.locator(".source")).to_have_css("direction", "ltr")
    entries = [{"source": "No PDF!", "target": arabic}]
    portuguese.client.post(
        "/memories/a/entries", json={"source": "en", "target": "ar", "entries": entries}
    )
    page.goto(f"{portuguese.url}/#memories/a")
    expect(page.locator("#entries").get_by_label("Translated")).to_have_css("direction", "rtl")


def test_a_glossary_is_edited(page, portuguese):
    def terms():
        id = portuguese.client.get("/v3/glossaries").json()["glossaries"][0]["glossary_id"]
        return portuguese.client.get(f"/v2/glossaries/{id}/entries").text

    page.get_by_role("link", name="Glossaries").click()
    button(page, "New glossary").click()
    for label, text in [("Name", "<b>"), ("A first term", "pin"), ("term's translation", "fixar")]:
        page.get_by_label(label).fill(text)
    button(page, "Create").click()
    button(page, "Import").click()
    file = {"name": "a.csv", "mimeType": "", "buffer": "card;cartão\r\n".encode("utf-16")}
    page.get_by_role("dialog").get_by_label("File").set_input_files(file)
    page.get_by_role("dialog").get_by_role("button", name="Import").click()
    rows = page.locator("#stored-terms .pair")
    expect(rows).to_have_count(2)
    rows.last.get_by_label("Original").fill("to pin")
    press(page, "Enter")
    expect(page.get_by_role("status")).to_have_text("Saved")
    rows.first.get_by_label("Remove").click()
    expect(button(page, "Undo")).to_be_focused()
    assert terms() == "to pin\tfixar"
    press(page, "Enter")
    expect(rows).to_have_count(2)
    assert terms() == "to pin\tfixar\ncard\tcartão"

    theirs = {"source": "en", "target": "pt", "terms": {"card": "ficha"}}
    portuguese.client.patch(f"/glossaries/{page.url.rpartition('/')[2]}/terms", json=theirs)
    rows.first.get_by_label("Translated").fill("carta")
    press(page, "Enter")
    expect(page.locator(".conflict blockquote")).to_have_text("ficha")
    page.get_by_label("Search the terms").fill("pin")  # which must not take the typed text away
    button(page, "Keep mine").click()
    expect(page.locator(".unsaved")).to_have_count(0)
    assert terms() == "to pin\tfixar\ncard\tcarta"


def test_a_memory_is_edited_and_takes_a_suggestion(page, portuguese):
    client, pair = portuguese.client, {"source": "en", "target": "pt"}
    client.post("/suggest", json={"q": "Sign out", "s": "Sair", **pair})
    page.get_by_role("link", name="Memories").click()
    button(page, "New memory").click()
    page.get_by_label("Name").fill("shop")
    button(page, "Create").click()
    button(page, "Approve into “shop”").click()
    page.get_by_label("New sentence", exact=True).fill("Sign in")
    page.get_by_label("Translation of the new sentence").fill("Entrar")
    press(page, "Enter")
    rows = page.locator("#entries .pair")
    expect(rows).to_have_count(2)
    page.get_by_label("Search the entries").fill("sair")
    expect(rows).to_have_count(1)
    client.patch("/memories/shop/entries/0", json={"target": "Fechar"})
    rows.get_by_label("Remove").click()
    button(page, "Keep theirs").click()
    expect(rows.get_by_label("Translated")).to_have_value("Fechar")
    client.delete("/memories/shop/entries/0")
    rows.get_by_label("Translated").fill("Terminar sessão")
    press(page, "Tab")
    expect(page.get_by_role("status")).to_have_text("Saved")
    reply = portuguese.translate(["Sign out", "Sign in"], memory="shop", **pair)
    assert reply.json()["translatedText"] == ["Terminar sessão", "Entrar"]
