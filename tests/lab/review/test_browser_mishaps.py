"""Hasty hands, second tabs, reloads and failures in headless Chromium: the editor does only what was meant."""

import sys
import threading

import numpy as np
import pytest
from helpers import ROOT, cents
from playwright.sync_api import expect
from review_helpers import CALLS_A, CALLS_B, calls_of, edit, f0_between, frames_of, published, track, write_table
from reviewer import PATIENCE_MS

from biopitch.lab.corrections.contours import placed
from biopitch.lab.corrections.log import CorrectionLog
from biopitch.lab.review import views
from biopitch.lab.review.retracking import Retracker

MISSED = {"begin_s": 3.17, "end_s": 3.53, "low_hz": 1700, "high_hz": 2300, "channel": 1}
# Sends the key again in the very moment that the next thing is drawn, as a double press does on a fast machine.
AGAIN_WHEN = """([view, selector]) => {
    window.pressedAgain = new Promise((done) => {
        const observer = new MutationObserver(() => {
            if (!document.querySelector(selector)) return;
            observer.disconnect();
            document.body.dispatchEvent(new KeyboardEvent("keydown", { key: "a", bubbles: true }));
            done();
        });
        observer.observe(document.getElementById(view), { attributes: true, subtree: true });
    });
}"""
# The page's time limits run out when the test says so.
HOLD_TIME_LIMITS = """() => {
    const limits = [];
    AbortSignal.timeout = () => limits[limits.push(new AbortController()) - 1].signal;
    window.runOutOfTime = () => limits.splice(0).forEach((limit) => limit.abort());
}"""


def verdicts(field):
    return [each.review for each in CorrectionLog(field / "out").corrections.values()]


def hold(page, route):
    """Keep these requests from the server. Returns a function that lets them, and all later ones, through."""
    held, is_holding = [], [True]
    page.route(f"**/api/{route}?*", lambda request: held.append(request) if is_holding else request.continue_())

    def release():
        is_holding.clear()
        for request in held:
            request.continue_()

    return release


def draw_sample(user, size):
    user.press("e")
    user.page.fill("#sample-size", str(size))
    user.page.click("#sample-draw")
    user.page.click("#sample-review")
    return user.queue()


def methods(field):
    published(field)
    return (field / "out/methods.txt").read_text()


# Whose a key or a gesture is


def test_a_reason_may_begin_with_a_digit(user, field):
    user.press("r")
    user.page.keyboard.type("50 Hz hum")
    user.press("Enter")
    user.saved()
    assert published(field)["review"].tolist() == ["rejected"] + [""] * 5
    assert calls_of(field).loc[0, "reason"] == "50 Hz hum"


def test_a_menu_keeps_the_keys_until_escape(user, field):
    user.page.focus("#filter-file")
    user.press("ArrowDown")
    user.sees(0)
    user.press("ArrowDown", "ArrowUp", "u", "a")
    user.press("Escape")
    user.sees(0)
    assert verdicts(field) == []
    user.press("a")
    user.sees(1)
    assert verdicts(field) == ["accepted"]


def test_a_drawing_owns_the_keys_and_escape_cancels_it(user, field):
    user.press("d", "n")
    user.begin_drag((0.35, 1400), (0.5, 1400))
    user.press("Escape")
    user.page.mouse.up()
    user.sees(0)
    assert verdicts(field) == []

    user.begin_drag((0.35, 1400), (0.55, 1400))
    user.press("ArrowRight", "a", "w")
    user.page.mouse.up()
    user.saved()
    assert published(field)["review"].tolist() == ["corrected"] + [""] * 5
    assert cents(f0_between(frames_of(field, "a.wav", 1), 0.36, 0.54), 1400).max() < 10


def test_a_second_press_of_accept_does_not_fall_on_a_call_or_a_sheet_that_nobody_saw(user, field):
    write_table(field, "a", CALLS_A[:4] * 6, ["red"] * 24)
    track(field)
    user.start()
    user.page.evaluate(AGAIN_WHEN, ["call-view", "#call-view[data-shown='4']"])
    user.press("a")
    user.page.evaluate("window.pressedAgain")
    user.saved()
    assert len(verdicts(field)) == 1

    user.press("s")
    user.sees_sheet(20)
    user.page.evaluate(AGAIN_WHEN, ["sheet", "#sheet:has([data-id='25']):not(:has(.tile:not([data-is-shown])))"])
    user.press("a")
    user.page.evaluate("window.pressedAgain")
    user.saved()
    assert len(verdicts(field)) == 21


def test_a_drag_is_bound_to_the_revision_on_which_it_began(user, field):
    user.begin_drag((0.63, 1500), (0.5, 1500))
    edit(field, "edge", 0, edge="begin_s", to=0.35)
    user.page.wait_for_selector(".mark.corrected")
    user.page.mouse.up()
    expect(user.page.locator("#saving")).not_to_have_text("Saving…")
    assert published(field).loc[0, ["begin_s", "end_s"]].tolist() == [0.35, 0.63]
    expect(user.page.locator(".banner")).to_contain_text("another tab")


def test_the_plots_border_is_not_an_edge_of_the_box(user, field):
    user.page.mouse.move(*user.pixel(0.45, 1000))
    user.page.keyboard.down("Alt")
    user.page.mouse.wheel(0, -150)
    user.page.mouse.wheel(0, -150)
    user.page.keyboard.up("Alt")
    user.on_plot("window.plot = plot")
    user.page.wait_for_function("() => plot.view.high < 2700")
    top_hz = user.on_plot("return plot.view.high - 2 * plot.hzPerPixel")
    user.drag((0.4, top_hz), (0.5, 1500))
    user.sees(0)
    assert verdicts(field) == []


# An edit changes only what it names


def test_a_frequency_edge_leaves_a_corrected_contour_alone(user, field):
    user.press("ArrowDown", "ArrowDown")  # to 250 Hz, under the box
    user.sees(0)
    user.drag((0.45, 400), (0.45, 700))
    user.sees(0)
    call = published(field).loc[0]
    assert call["low_hz"] == pytest.approx(700, abs=15) and cents(call["f0_median_hz"], 250) < 20


def test_a_click_on_a_voice_changes_nothing_but_that_voice_within_the_span(user, field, monkeypatch):
    before = frames_of(field, "a.wav", 1).dropna(subset="f0_hz")
    time_s = np.arange(0.27, 0.63, 0.04)
    voice = placed(time_s, np.where(time_s < 0.45, 1400, np.nan))
    monkeypatch.setattr(Retracker, "voices", lambda *arguments: [voice])
    user.drag((0.385, 2500), (0.52, 2500))
    user.page.mouse.dblclick(*user.pixel(0.35, 1400))  # outside the span: it only deselects
    user.drag((0.385, 2500), (0.52, 2500))
    user.click(0.41, 1400)
    user.sees(0)
    published(field)
    after = frames_of(field, "a.wav", 1).dropna(subset="f0_hz")
    assert cents(f0_between(after, 0.385, 0.44), 1400).max() < 1
    for stretch in [(0, 0.384), (0.46, 1)]:
        assert f0_between(after, *stretch).tolist() == f0_between(before, *stretch).tolist()


def test_a_click_does_not_take_back_a_rejection(user, field):
    edit(field, "reject", 3, reason="noise")
    user.page.wait_for_selector(".mark.rejected")
    user.open(3)
    user.click(2.45, 1750)
    user.saved()
    assert verdicts(field) == ["rejected"]
    user.is_told("is rejected")


def test_a_drawn_line_never_snaps_further_than_twelve_pixels(user, field):
    reach_hz = user.on_plot("return 12 * plot.hzPerPixel")
    user.press("d")
    user.drag((0.32, 1085), (0.45, 1085), (0.452, 3600), (0.58, 3600))  # beside the ridge, and then over noise
    user.sees(0)
    published(field)
    frames = frames_of(field, "a.wav", 1)
    assert f0_between(frames, 0.33, 0.44) == pytest.approx(1000, abs=10)
    assert f0_between(frames, 0.46, 0.57) == pytest.approx(3600, abs=reach_hz + 10)


def test_octave_down_has_a_floor(user, field):
    user.press(*["ArrowDown"] * 12)
    user.saved()
    assert published(field).loc[0, "f0_median_hz"] >= 5
    user.is_told("below 5 Hz")


def test_t_undoes_splits_and_merges_without_loss(user, field):
    tracked = calls_of(field)
    user.open(1)
    user.point(1.15, 2500)
    user.press("x")
    user.sees(1)
    part = user.queue()[2]
    user.open(part)
    user.press("m")
    user.sees(part)
    user.press("t")
    user.saved()
    assert published(field).equals(tracked)

    edit(field, "add", file="a.wav", box=MISSED)
    expect(user.page.locator(".row")).to_have_count(7)
    with_added = published(field)
    user.open(3)
    user.press("m", "t")
    user.saved()
    assert published(field).equals(with_added)


# The whole recording


def test_a_second_delete_deletes_nothing_and_the_view_stays(user, field):
    edit(field, "add", file="a.wav", box=MISSED)
    expect(user.page.locator(".row")).to_have_count(7)
    user.opens_recording()
    user.press("+")
    user.page.click("#recording-strip", position={"x": 900, "y": 10})
    user.click(3.35, 2000)
    view = user.on_plot("return plot.view")
    user.press("Delete")
    expect(user.page.locator(".row")).to_have_count(6)
    user.press("Delete")
    user.saved()
    assert verdicts(field) == []
    assert user.on_plot("return plot.view") == view
    user.is_told("Click a call first")


def test_delete_on_an_added_call_does_not_bring_back_what_was_merged_into_it(user, field):
    (added,) = edit(field, "add", file="a.wav", box=MISSED | {"begin_s": 2.0, "end_s": 2.2})
    edit(field, "merge", added, other=3)
    user.page.wait_for_selector(".mark.rejected")
    user.opens_recording()
    user.click(2.1, 2000)
    user.press("Delete")
    user.saved()
    assert published(field).query("file == 'a.wav' and begin_s > 1.9")["status"].tolist() == ["rejected"] * 2


def test_a_box_drawn_while_another_is_saved_is_kept_and_a_slip_adds_nothing(user, field):
    user.opens_recording()
    release = hold(user.page, "edit")
    user.drag((3.17, 1700), (3.53, 2300))
    user.begin_drag((0.7, 1700), (0.9, 2300))
    release()
    expect(user.page.locator(".row")).to_have_count(7)
    user.page.mouse.up()
    user.saved()
    assert len(verdicts(field)) == 2

    x, y = user.pixel(1.1, 1540)
    user.page.mouse.move(x, y)
    user.page.mouse.down()
    user.page.mouse.move(x + 9, y + 9)
    user.page.mouse.up()
    expect(user.page.locator(".row[aria-current=true]")).to_have_attribute("data-id", "1")
    user.drag((0.98, 1200), (1.32, 1800))
    user.is_told("That is selection 2 already")
    assert len(verdicts(field)) == 2


def test_an_added_call_keeps_its_number_through_a_rerun(user, field):
    user.opens_recording()
    user.drag((3.17, 1700), (3.53, 2300))
    user.saved()
    number = published(field).query("review == 'corrected'")["selection"].item()
    write_table(field, "a", [*CALLS_A[:4], (2.7, 0.2, 0)], list("vwxyz"))
    track(field)
    assert calls_of(field).query("review == 'corrected'")["selection"].item() == number


def test_in_the_whole_recording_calls_are_split_and_merged_and_the_speed_follows_the_view(user, field):
    for _ in range(4):
        edit(field, "octave", 4, octaves=-1)
    user.opens_recording()
    user.click(0.45, 2500)
    user.press("x")
    user.click(1.15, 2500)
    user.press("m")
    user.saved()
    assert published(field)["status"].tolist()[:5] == ["ok", "ok", "rejected", "ok", "ok"]
    expect(user.page.locator("#recording-legend")).to_contain_text("not reviewed")

    user.page.select_option("#recording-file", "b.wav")
    user.page.wait_for_selector("#recording-view[data-shown='b.wav']")
    user.press("+", "+", "+", "ArrowLeft", "ArrowLeft")
    expect(user.page.locator("#speed option").first).to_have_text("auto: 4× faster")
    user.press("ArrowRight", "ArrowRight")
    expect(user.page.locator("#speed option").first).to_have_text("auto: as recorded")


# The error estimate


def test_a_finished_estimate_is_not_replaced_in_silence(user, field):
    for call in draw_sample(user, 6):
        edit(field, "accept", call)
    write_table(field, "b", [*CALLS_B, (1.5, 0.3, 0)], ["x", "y", "z"])
    track(field)
    user.reload()
    user.press("e")
    expect(user.page.locator("#estimate")).to_contain_text("A rerun has changed")
    user.page.fill("#sample-cut-off", "0")
    user.press("Enter")
    expect(user.page.locator("#estimate th").nth(2)).to_have_text("Reliability above 0")
    assert "6 of the 6 calls of an earlier run" in methods(field)

    for is_meant in (False, True):
        with user.page.expect_event("dialog") as asked:
            user.page.evaluate("setTimeout(() => document.getElementById('sample-draw').click())")
        assert "replace the finished estimate" in asked.value.message
        assert CorrectionLog(field / "out").sample.n_calls == 6
        asked.value.accept() if is_meant else asked.value.dismiss()
    expect(user.page.locator("#estimate")).not_to_contain_text("A rerun has changed")
    assert CorrectionLog(field / "out").sample.n_calls == 7


def test_a_sample_outlasts_a_reload_counts_only_when_finished_and_a_split_is_no_pitch_error(user, field):
    first, second = sample = draw_sample(user, 2)
    user.sees(first)
    user.point(calls_of(field).loc[int(first), "begin_s"] + 0.015, 1500)
    user.press("x")
    user.sees(first)
    assert "95% CI" not in methods(field)

    user.reload()
    assert user.queue() == sample
    expect(user.page.locator("#call-facts")).not_to_contain_text("reliability")
    user.open(second)
    user.press("a")
    user.saved()
    assert "(0 corrected, 1 split or merged, 0 rejected); median F0 moved by over 50 cents in 0.0%" in methods(field)


# Failures

EDIT_DURING_APPLY = """
import sys
from biopitch.cli import app
from biopitch.lab import publish
sys.path.append({tests!r})
from review_helpers import edit
from reviewer import PATIENCE_MS

rewrite = publish.rewrite_outputs
def rewrite_and_edit(folder, recordings):
    notices = rewrite(folder, recordings)
    edit(folder.parent, "accept", 1)
    return notices
publish.rewrite_outputs = rewrite_and_edit
app()
"""


def test_an_edit_while_the_outputs_are_rewritten_is_no_failure(user, editor, field, monkeypatch):
    script = EDIT_DURING_APPLY.format(tests=str(ROOT / "tests"))
    command = [sys.executable, "-c", script, "review", str(editor.session.folder), "--apply"]
    monkeypatch.setattr(editor.publisher, "_command", command)
    user.press("a")
    user.saved()
    editor.publisher._publish()
    edit(field, "accept", 2)  # the poll that brings this also brings any failure
    expect(user.page.locator(".mark.accepted")).to_have_count(3)
    assert user.page.locator(".banner").all_inner_texts() == []


def test_a_server_that_hangs_while_nothing_is_being_saved_shows_as_a_failure(user):
    user.page.evaluate(HOLD_TIME_LIMITS)
    release = hold(user.page, "status")
    user.page.wait_for_function("() => runOutOfTime() ?? document.querySelector('#saving[data-state=failed]')")
    expect(user.page.locator(".banner")).to_contain_text("has not answered")
    release()
    user.saved()


def test_a_server_that_hangs_shows_as_a_failure_and_trying_again_saves_each_edit_once(user, field, monkeypatch):
    is_hanging, may_go_on, changes = threading.Event(), threading.Event(), views.changes

    def hang_after_saving(session, since):
        if session.log.corrections and not may_go_on.is_set():
            is_hanging.set()
            may_go_on.wait()
        return changes(session, since)

    monkeypatch.setattr(views, "changes", hang_after_saving)
    user.page.evaluate(HOLD_TIME_LIMITS)
    plot = user.page.locator("#call-plot").bounding_box()
    try:
        user.press("ArrowUp", "ArrowUp")
        assert is_hanging.wait(PATIENCE_MS / 1000)
        user.page.evaluate("runOutOfTime()")
        expect(user.page.locator(".banner", has_text="Not saved: octave up")).to_contain_text("has not answered")
        expect(user.page.locator("#saving")).to_have_text("Not saved")
        assert user.page.locator("#call-plot").bounding_box() == plot
    finally:
        may_go_on.set()
    user.page.click("text=Try again")
    user.saved()
    assert user.page.locator(".banner").all_inner_texts() == []
    assert cents(published(field).loc[0, "f0_median_hz"], 4000) < 20


# The contact sheet, and the page


def test_calls_are_held_back_by_keys_and_stay_so_when_one_is_opened_or_the_page_reloaded(user, field):
    user.press("s")
    user.sees_sheet(6)
    user.page.click(".tile[data-id='4']")
    user.press("ArrowDown", "ArrowDown", " ", "ArrowDown", "ArrowDown", " ", "o")
    user.sees(3)
    user.press("s")
    user.sees_sheet(6)
    assert user.page.locator(".tile[aria-pressed=true]").count() == 3
    user.reload()
    user.page.select_option("#filter-review", label="Held back")
    assert user.queue() == ["1", "3", "4"]
    assert verdicts(field) == []


def test_the_page_says_that_it_is_loading_and_shows_its_legend_zoom_buttons_and_state(user):
    page = user.page
    release = hold(page, "spectrogram")
    user.press("]")  # so that no picture has been fetched ahead
    page.click(".row[data-id='5']")
    expect(page.locator("#call-plot")).to_have_attribute("data-message", "Loading…")
    release()
    user.sees(5)
    expect(page.locator("#call-legend")).to_contain_text("other voices")
    seconds = user.on_plot("return plot.view.end - plot.view.begin")
    page.click("text=Zoom out")
    assert user.on_plot("return plot.view.end - plot.view.begin") > 1.5 * seconds

    size = page.viewport_size
    page.set_viewport_size({"width": 800, "height": 600})
    page.evaluate("document.getElementById('saving').textContent = 'Saved · calls.csv is up to date'")
    state = page.locator("#saving").bounding_box()
    page.set_viewport_size(size)
    assert state["x"] + state["width"] <= 800


def test_the_queue_is_ordered_and_filtered_by_score(user, editor):
    assert user.page.locator("#scores").count() == 0  # the user's own boxes have none
    editor.session.batch.tracked.calls["score"] = [0.9, 0.2, np.nan, 0.6, 0.4, 1.0]
    user.reload()
    user.page.select_option("#order", label="Lowest score first")
    assert user.queue() == ["1", "4", "3", "0", "5", "2"]
    expect(user.page.locator(".row").first).to_contain_text("0.20")
    user.page.select_option("#order", label="Highest score first")
    for field, limit in [("#score-from", "0.4"), ("#score-to", "0.9")]:
        user.page.fill(field, limit)
        user.press("Enter")
    assert user.queue() == ["0", "3", "4"]
