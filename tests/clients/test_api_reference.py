"""`/docs` in a real browser: its examples work as they stand."""

import pytest
from playwright.sync_api import expect

from tests.support.browser import CHROMIUM, headless_chromium
from tests.support.routed_service import routed_service
from tests.support.server import running_server

FORMS = ["application/json", "application/x-www-form-urlencoded", "multipart/form-data"]
EXAMPLES = {
    "/translate": FORMS,
    "/detect": FORMS[1:2],
    "/v2/translate": FORMS,
    "/v2/glossaries": FORMS[1:2],
    "/v3/glossaries": FORMS[:1],
    "/translate_file": FORMS[2:],
    "/v2/document": FORMS[2:],
}


@pytest.mark.skipif(not CHROMIUM, reason="needs Chromium: run .ci/install-clients")
def test_try_it_out_succeeds_without_editing(tmp_path):
    with (
        running_server(routed_service(tmp_path, "en-de")) as server,
        headless_chromium() as browser,
    ):
        page = browser.new_page()
        page.goto(f"{server.url}/docs")
        for path, media_types in EXAMPLES.items():
            route = page.locator(f'.opblock-post:has([data-path="{path}"])')
            route.locator(".opblock-summary-control").click()
            route.get_by_role("button", name="Try it out").click()
            for media_type in media_types:
                route.get_by_label("Request content type").select_option(media_type)
                if "file" in path or "document" in path:
                    file = {
                        "name": "a.txt",
                        "mimeType": "text/plain",
                        "buffer": b"The door is red.",
                    }
                    route.locator("input[type=file]").set_input_files(file)
                elif media_type in FORMS[1:]:
                    expect(route.locator(".parameters input").first).not_to_have_value("")
                with page.expect_response(f"**{path}") as caught:
                    route.get_by_role("button", name="Execute").click()
                assert caught.value.ok, (path, media_type, caught.value.text())
                assert caught.value.request.headers["content-type"].startswith(media_type)
            route.locator(".opblock-summary-control").click()
