import pytest

from biopitch.lab import publish


@pytest.fixture(autouse=True)
def blank_review_page(monkeypatch):
    """Drawing it is most of what a small run costs, and it has tests of its own."""
    monkeypatch.setattr(publish, "review_page", lambda *_: "A page.")
