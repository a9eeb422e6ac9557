"""Headless Chromium, kept to loopback."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Browser, BrowserContext, sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")

_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-proxy-server",
    "--host-resolver-rules=MAP *.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


@contextmanager
def headless_chromium() -> Iterator[Browser]:
    """While this is open, Playwright runs an event loop in this thread, and asyncio.run fails."""
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=CHROMIUM, args=_FLAGS) as browser,
    ):
        yield browser


@contextmanager
def chromium_with_extension(folder: Path) -> Iterator[BrowserContext]:
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch_persistent_context(
            "",  # a temporary profile
            executable_path=CHROMIUM,
            args=[*_FLAGS, f"--load-extension={folder}"],
            ignore_default_args=["--disable-extensions"],
        ) as context,
    ):
        if not context.service_workers:
            context.wait_for_event("serviceworker")
        yield context
