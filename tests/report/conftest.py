import shutil
from pathlib import Path

import pytest
from playwright.sync_api import Error, expect, sync_playwright

PHONE = {"viewport": {"width": 360, "height": 740}, "is_mobile": True, "has_touch": True}


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=60_000)  # a busy machine takes seconds to load the charts
    with sync_playwright() as playwright:
        installed = shutil.which("chromium") or shutil.which("google-chrome")
        try:
            chromium = playwright.chromium.launch(executable_path=installed)
        except Error:
            if installed:
                raise
            pytest.skip("needs Chromium: install it, or run `playwright install chromium`")
        yield chromium
        chromium.close()


@pytest.fixture
def visit(browser):
    """Open a file or an address. The test fails on an error, a pop-up or an outside request."""
    contexts, trouble = [], []

    def visit(place, fragment="", **device):
        is_file = isinstance(place, Path)
        address = place.as_uri() if is_file else place
        own = address.partition("?")[0]
        contexts.append(browser.new_context(offline=is_file, **device))
        contexts[-1].set_default_timeout(120_000)
        page = contexts[-1].new_page()
        page.on("console", lambda log: log.type == "error" and trouble.append(log.text))
        page.on("pageerror", trouble.append)
        page.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda sent: sent.url.startswith(own) or trouble.append(sent.url))
        page.goto(address + fragment)
        return page

    yield visit
    for context in contexts:
        context.close()
    assert not trouble
