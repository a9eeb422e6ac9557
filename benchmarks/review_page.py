"""Times a long review in the web page, in headless Chromium against a server on loopback.

python -m benchmarks.review_page newstest2014.en --model MODEL --to pt
"""

import argparse
import shutil
import time
from collections.abc import Callable
from itertools import cycle, islice
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from playwright.sync_api import Page, sync_playwright

from benchmarks.server_process import launch_server

_PATIENCE_SECONDS = 600
_LINES_IN_A_PARAGRAPH = 4
_KEYS = 20


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text", type=Path, help="English, with a sentence on each line")
    parser.add_argument("--model", required=True)
    parser.add_argument("--to", required=True)
    parser.add_argument("--sentences", type=int, default=5000)
    asked = parser.parse_args()
    lines = list(islice(cycle(asked.text.read_text().splitlines()), asked.sentences))
    starts = range(0, len(lines), _LINES_IN_A_PARAGRAPH)
    text = "\n\n".join(" ".join(lines[n : n + _LINES_IN_A_PARAGRAPH]) for n in starts)
    with TemporaryDirectory() as folder, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        variables = {"DRAGOMAN_DATABASE_URL": f"sqlite:///{folder}/dragoman.db"}
        log = Path(folder, "log")
        with launch_server(["--model", asked.model], log, variables, _PATIENCE_SECONDS) as server:
            page = browser.new_page()
            page.set_default_timeout(1000 * _PATIENCE_SECONDS)
            page.goto(server.url)
            page.get_by_label("Translate into").fill(asked.to)
            page.keyboard.press("Enter")
            Path(folder, "long.txt").write_text(text)
            page.locator("#file").set_input_files(Path(folder, "long.txt"))
            page.locator("#start-review").wait_for()
            _measure(page)


def _measure(page: Page) -> None:
    session = page.context.new_cdp_session(page)
    session.send("Performance.enable", {"timeDomain": "threadTicks"})

    def browser_seconds() -> float:
        metrics = session.send("Performance.getMetrics")["metrics"]
        return float(next(each["value"] for each in metrics if each["name"] == "TaskDuration"))

    def report(name: str, action: Callable[[], object], times: int = 1) -> None:
        waits, works = [], []
        for _ in range(times):
            started, worked = time.perf_counter(), browser_seconds()
            action()
            page.evaluate("new Promise(requestAnimationFrame)")
            waits.append(time.perf_counter() - started)
            works.append(browser_seconds() - worked)
        print(f"{name}: {1000 * median(waits):.0f} ms, {1000 * median(works):.0f} ms of page CPU")

    def open_review() -> None:
        page.locator("#start-review").click()
        page.locator(".target:focus").wait_for()

    def save() -> None:
        with page.expect_download():
            page.keyboard.press("Control+s")

    report("Open", open_review)
    report("Type a letter", lambda: page.keyboard.press("a"), _KEYS)
    report("Approve and go on", lambda: page.keyboard.press("Enter"), _KEYS)
    report("Search", lambda: page.locator("#review-search").fill("que"))
    report("Save", save)
    print(page.locator("#review-count").text_content())


if __name__ == "__main__":
    main()
