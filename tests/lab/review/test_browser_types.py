"""Types and rejections on the contact sheet, in a real browser."""

from playwright.sync_api import expect
from review_helpers import MARKUP, published


def test_calls_are_typed_merged_and_rejected_on_the_sheet(user, field):
    page = user.page
    user.press("a")  # a call with a verdict can get a type too
    user.sees(1)
    user.open(0)
    user.press("l")
    page.keyboard.type("r2")  # each is a key of the call's view
    user.press("Enter")
    expect(page.locator("#call-facts")).to_contain_text("r2")

    user.press("s")
    user.sees_sheet(5)
    for call in (1, 2):
        page.click(f".tile[data-id='{call}']")
    user.press("l")
    page.fill("#naming-text", MARKUP)
    user.press("Enter")
    expect(page.locator(".tile .type")).to_have_text([MARKUP] * 2)
    expect(page.locator(".tile[aria-pressed=true]")).to_have_count(0)

    page.click(".tile[data-id='4']")
    user.press("r", "2", "Enter")
    expect(page.locator(".tile[data-id='4'] .rejected")).to_have_count(1)

    page.select_option("#filter-type", "=r2")
    user.press("Escape")
    user.sees_sheet(1)
    user.press("n")
    page.click("#naming-choices button:first-child")
    user.sees_sheet(3)
    calls = published(field)
    assert calls["call_type"].fillna("").tolist() == [MARKUP] * 3 + [""] * 3
    assert calls["review"].tolist() == ["accepted", "", "", "", "rejected", ""]
    assert page.evaluate("window.ran") is None

    user.press("z")
    user.is_told("Undone")
    assert published(field)["call_type"].iat[0] == "r2"
