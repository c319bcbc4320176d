import os
import shutil

import pytest

from cvicube.report.page import Picture


@pytest.fixture
def no_pictures(monkeypatch):
    monkeypatch.setattr("cvicube.report.page._picture", lambda *args, **options: Picture("", ""))


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if chromium is None and os.environ.get("CI") != "true":
        pytest.skip("Chromium is not on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def watched_page(browser, width):
    """An offline page of the test's `width`, and the lists of its problems and requests."""
    page = browser.new_page(viewport={"width": width, "height": 800}, offline=True)
    problems, requests = [], []
    page.on("console", lambda message: problems.append(message.text))
    page.on("pageerror", problems.append)
    page.on("request", lambda request: requests.append(request.url))
    return page, problems, requests
