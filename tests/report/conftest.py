from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

from browser import CHROMIUM, FIREFOX
from workshop import scrubbed_environment


@pytest.fixture(scope="session")
def browser(tmp_path_factory):
    if not (CHROMIUM or FIREFOX):
        pytest.skip("the report's browser tests need chromium or google-chrome on PATH")
    with sync_playwright() as playwright:
        # Chromium puts a socket in TMPDIR, and a socket's path has to be short.
        environment = scrubbed_environment(tmp_path_factory.mktemp("browser"))
        del environment["TMPDIR"]
        if FIREFOX:  # this channel speaks WebDriver BiDi, so it needs no build of Playwright's own
            yield playwright.firefox.launch(channel="moz-firefox", executable_path=FIREFOX, env=environment)
        else:
            yield playwright.chromium.launch(executable_path=CHROMIUM, env=environment)


@pytest.fixture
def page(browser):
    """A page on which an error, a breach of the policy or a request fails the test."""
    page, faults = browser.new_context().new_page(), []
    page.set_default_timeout(15_000)
    page.on("pageerror", lambda error: faults.append(error.stack))
    page.on("console", lambda message: faults.append(message.text))
    page.on("request", lambda request: request.is_navigation_request() or faults.append(request.url))
    yield page
    page.context.close()
    assert faults == []


@pytest.fixture
def show(run, page, tmp_path):
    """Write a report, without Claude Code for the listing, and open it."""

    def show(*arguments, at=""):
        ran = run("report", *arguments, "--format", "json", SKILLGAUGE_CLAUDE=str(tmp_path / "absent"))
        page.goto("about:blank")
        page.goto(Path(ran.json["file"]).as_uri() + at)
        return ran.json

    return show
