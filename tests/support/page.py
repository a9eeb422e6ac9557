"""Drives the web page as a user would."""

from playwright.sync_api import expect

expect.set_options(timeout=30_000)

DROP_FILE = """([name, bytes]) => {
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
  const options = { dataTransfer, bubbles: true, cancelable: true };
  for (const type of ["dragenter", "dragover", "drop"]) {
    document.body.dispatchEvent(new DragEvent(type, options));
  }
}"""


def visit(tab, url):
    tab.goto(url)
    expect(tab.get_by_label("Translate into")).not_to_have_value("")


def choose(page, side, language):
    page.get_by_label(f"Translate {side}").click()
    page.get_by_role("option", name=language).click()


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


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
