import shutil

import pytest
from helpers import require
from playwright.sync_api import sync_playwright
from review_helpers import copy_batch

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
