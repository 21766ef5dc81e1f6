import shutil

import pytest
from playwright.sync_api import Error, expect, sync_playwright


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=30_000)  # a busy machine takes seconds to load the charts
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
    """Open a report. The test fails if the page logs an error, asks for anything or pops up."""
    contexts, trouble = [], []

    def visit(path, fragment="", **device):
        contexts.append(browser.new_context(offline=True, **device))
        contexts[-1].set_default_timeout(120_000)
        page = contexts[-1].new_page()
        page.on("console", lambda log: log.type == "error" and trouble.append(log.text))
        page.on("pageerror", trouble.append)
        page.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda sent: sent.url == path.as_uri() or trouble.append(sent.url))
        page.goto(path.as_uri() + fragment)
        return page

    yield visit
    for context in contexts:
        context.close()
    assert not trouble
