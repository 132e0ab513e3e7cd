"""Chromium, which can reach nothing but loopback."""

import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright

needs_chromium = pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
_OFFLINE = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--no-proxy-server"]


@contextmanager
def opened_page(width=1366, height=768, touch=False):
    """It fails if the page had an error of its own."""
    errors = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=_OFFLINE
        )
        page = browser.new_page(
            viewport={"width": width, "height": height},
            has_touch=touch,
            is_mobile=touch,
            permissions=["clipboard-read", "clipboard-write"],
        )
        page.on("pageerror", lambda error: errors.append(error))
        page.on("dialog", lambda dialog: (errors.append(dialog.message), dialog.dismiss()))
        page.set_default_timeout(90_000)  # kernels may have to compile
        yield page
        browser.close()
    assert not errors


def is_in_view(locator):
    """Whether all of it is within the window, and the page is no wider than that."""
    box, size = locator.bounding_box(), locator.page.viewport_size
    across, down = box["x"] + box["width"], box["y"] + box["height"]
    widest = locator.page.evaluate("document.documentElement.scrollWidth")
    is_within = max(across, widest) <= size["width"] and down <= size["height"]
    return is_within and min(box["x"], box["y"]) >= 0
