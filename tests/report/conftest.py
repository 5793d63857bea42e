import shutil
from pathlib import Path

import pytest


@pytest.fixture(scope="package")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium") or shutil.which("google-chrome"))


@pytest.fixture
def opened(browser):
    """Opens r.html, and fails the test if a script fails or asks the network for anything."""
    page, trouble = browser.new_page(offline=True, viewport={"width": 1400, "height": 900}), []
    page.set_default_timeout(10_000)
    page.on("pageerror", lambda error: trouble.append(error))
    page.on("request", lambda request: request.url.startswith("file:") or trouble.append(request.url))

    def open_page():
        page.goto(Path("r.html").resolve().as_uri())
        return page

    yield open_page
    page.close()
    assert not trouble
