import shutil

import pytest
from helpers import require
from playwright.sync_api import sync_playwright
from review_helpers import copy_batch
from reviewer import PATIENCE_MS, Reviewer

from biopitch.lab.review.server import Editor


@pytest.fixture
def field(tmp_path_factory):
    return copy_batch(tmp_path_factory)


@pytest.fixture
def editor(field):
    """The server, in a thread of this process."""
    editor = Editor(field / "out")
    with editor.serving():
        yield editor


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")
    require(chromium, "Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture(scope="module")
def tab(browser):
    page = browser.new_page(viewport={"width": 1366, "height": 680})
    page.set_default_timeout(PATIENCE_MS)
    page.on("dialog", lambda dialog: dialog.type == "beforeunload" and dialog.accept())
    return page


@pytest.fixture
def user(tab, editor):
    faults = []
    listeners = {
        "pageerror": lambda error: faults.append(error),
        "request": lambda request: request.url.startswith(editor.address) or faults.append(request.url),
    }
    for event, listener in listeners.items():
        tab.on(event, listener)
    yield Reviewer(tab, editor)
    tab.goto("about:blank")
    tab.unroute_all(behavior="ignoreErrors")
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert not faults
