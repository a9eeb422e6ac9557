"""The web page while its server downloads a model from a mirror that is slow, or fails."""

import pytest
from playwright.sync_api import expect

from dragoman.translating.opening import open_service
from tests.pulling.conftest import hub, mirror  # noqa: F401
from tests.support.firefox import real_firefox_folder
from tests.support.page import button, choose, drop, translation, visit, write
from tests.support.server import running_server

PORTUGUESE = "A minha casa é muito grande e tem um jardim."


@pytest.fixture
def registry(tab, mirror, monkeypatch):  # noqa: F811
    monkeypatch.setattr("dragoman.translating.routing.model_directory.RETRY_SECONDS", 0)
    mirror.publish("pt-en", real_firefox_folder("pten"))
    with running_server(
        lambda gateway: open_service([], ["all"], gateway.settings.engine)
    ) as server:
        visit(tab, server.url)
        choose(tab, "into", "English")
        yield mirror
        mirror.send_weights.set()


def expect_failure(tab):
    expect(tab.get_by_role("alert")).to_have_text(
        "The server can't get its model for Portuguese to English. Try again in a minute. "
        "If it keeps failing, tell whoever runs this server."
    )
    expect(tab.get_by_label("Translate from")).to_have_value("Portuguese (detected)")


def test_a_failed_download_and_then_a_slow_one_name_the_language(tab, registry):
    registry.cut_off = True
    drop(tab, "a.txt", PORTUGUESE.encode())
    expect_failure(tab)
    button(tab, "Close the file").click()
    expect(tab.get_by_role("alert")).to_be_hidden()
    write(tab, PORTUGUESE)
    expect_failure(tab)
    registry.cut_off = False
    registry.send_weights.clear()
    button(tab, "Try again").click()
    expect(tab.locator("#waiting")).to_contain_text("downloading its model for Portuguese")
    registry.send_weights.set()
    expect(translation(tab)).to_contain_text("garden")
    expect(tab.locator("#waiting")).to_be_hidden()
