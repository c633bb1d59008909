"""Each of the editor's jobs, done with keys and a mouse in headless Chromium."""

import re

import numpy as np
import pytest
from helpers import cents
from playwright.sync_api import expect
from review_helpers import MARKUP, SECOND_VOICE_HZ, calls_of, edit, f0_between, frames_of, published, track
from reviewer import PATIENCE_MS, Reviewer

from biopitch.lab.corrections.contours import placed
from biopitch.lab.corrections.log import CorrectionLog
from biopitch.lab.review.retracking import Retracker


def test_the_queue_is_ordered_and_filtered_and_users_text_stays_text(user, field):
    page, calls = user.page, calls_of(field)
    page.select_option("#order", "least")
    assert user.queue() == [str(row) for row in calls.sort_values("reliability", kind="stable").index]
    page.select_option("#order", "time")
    page.select_option("#filter-doubt", label="Not flagged")
    assert user.queue() == [str(row) for row in calls.index[calls["reason"] == ""]]
    page.select_option("#filter-doubt", "")
    page.select_option("#filter-file", "b.wav")
    assert user.queue() == ["4", "5"]
    page.select_option("#filter-column", label="Bird")
    page.select_option("#filter-value", label=MARKUP)
    user.sees(5)
    assert user.queue() == ["5"]
    expect(page.locator("#call-cells")).to_have_text(f"Bird: {MARKUP}")

    user.press("r")
    page.fill("#reason-text", MARKUP)
    user.press("Enter")
    expect(page.locator("#call-state")).to_have_text(f"rejected: {MARKUP}")
    page.select_option("#filter-review", "unreviewed")
    assert user.queue() == []
    assert page.locator("img").count() == 0 and page.evaluate("window.ran") is None


def test_a_call_is_drawn_in_its_place_zooms_and_plays(user):
    red, green, _ = user.colour_at(0.45, 1000)
    assert red > green + 100  # the contour
    user.press("h")
    assert max(user.colour_at(0.45, 1000)) < 40 and min(user.colour_at(0.45, 1500)) > 180  # the ridge beneath it
    harmonic = user.colour_at(0.45, 2000)[0]
    user.press(".", ".", ".", ".", ".")
    assert user.colour_at(0.45, 2000)[0] > harmonic

    window_s = user.on_plot("return plot.picture.windowS")
    user.page.mouse.move(*user.pixel(0.5, 1500))
    user.page.mouse.wheel(0, -150)
    user.press("[", "[")
    user.on_plot("window.plot = plot")
    user.page.wait_for_function("(window_s) => plot.picture.windowS < 0.6 * window_s", arg=window_s)
    user.page.wait_for_function("() => plot.picture.end - plot.picture.begin < 0.4")

    user.page.select_option("#speed", label="16× slower")
    user.press(" ")
    user.page.wait_for_function("() => plot.canvas.dataset.cursor > plot.view.begin + 0.005")
    user.press(" ")
    assert user.page.get_attribute("#call-plot", "data-cursor") is None


def test_an_octave_error_is_fixed_in_two_actions_and_is_in_calls_csv_after_a_rerun(user, field):
    edit(field, "octave", 0, octaves=-1, span=[0.36, 0.57])  # planted, as if from another tab
    user.page.wait_for_selector(".mark.corrected")
    user.sees(0)
    assert cents(published(field).loc[0, "f0_median_hz"], 500) < 20
    user.click(0.45, 500)
    user.press("ArrowUp")
    user.saved()
    track(field)
    assert cents(calls_of(field).loc[0, ["f0_min_hz", "f0_median_hz"]], 1000).max() < 50


def test_verdicts_spans_undo_and_redo(user, field):
    user.press("a")
    user.sees(1)
    user.press("r", "2", "Enter")
    user.sees(2)
    user.drag((1.6, 2500), (1.7, 2500))
    user.press("u", "Escape", "ArrowDown", "ArrowDown", "z", "z", "y")  # faster than they can be saved
    user.sees(2)
    user.open(3)
    user.press("ArrowUp", "t")
    user.sees(3)

    calls = published(field)
    assert calls["review"].tolist() == ["accepted", "rejected", "corrected", "", "", ""]
    assert calls.loc[1, "reason"] == "another species"
    assert cents(calls.loc[2, "f0_median_hz"], 800) < 20
    assert calls.loc[2, "longest_gap_s"] == pytest.approx(0.1, abs=0.015)


def test_a_click_follows_a_voice_and_a_drawn_line_snaps_to_its_ridge(user, field):
    user.open(3)
    user.click(2.45, SECOND_VOICE_HZ)
    user.sees(3)
    user.open(0)
    user.page.keyboard.down("Shift")
    user.drag((0.4, 2040), (0.45, 1965), (0.5, 2030))
    user.page.keyboard.up("Shift")
    user.sees(0)
    user.press("d", "n")
    user.drag((0.58, 1400), (0.53, 1400))
    user.sees(0)

    assert cents(published(field).loc[3, "f0_median_hz"], SECOND_VOICE_HZ) < 30
    frames = frames_of(field, "a.wav", 1)
    for begin_s, end_s, f0_hz in [(0.33, 0.39, 1000), (0.405, 0.495, 2000), (0.535, 0.575, 1400)]:
        assert cents(f0_between(frames, begin_s, end_s), f0_hz).max() < 10


def test_another_candidate_is_shown_and_taken_by_its_number(user, field, monkeypatch):
    time_s = np.arange(1.0, 1.3, 0.005)
    voices = [placed(time_s, np.full(len(time_s), f0_hz)) for f0_hz in (1500.0, 2200.0)]
    monkeypatch.setattr(Retracker, "voices", lambda *arguments: voices)
    user.open(1)
    user.page.wait_for_selector("#call-view[data-candidates='1']")
    red, _, blue = user.colour_at(1.15, 2200)
    assert blue > red + 50
    user.press("1")
    user.sees(1)
    assert published(field).loc[1, "f0_median_hz"] == 2200


def test_boxes_are_moved_split_and_merged(user, field):
    user.drag((0.63, 1500), (0.45, 1500))
    user.sees(0)
    assert published(field).loc[0, "duration_s"] == pytest.approx(0.15, abs=0.02)
    user.drag((0.45, 1500), (0.65, 1500))  # the tracker fills the time that is gained
    user.sees(0)
    user.open(1)
    user.press("m")
    user.sees(1)
    user.open(4)
    user.point(0.4, 1200)
    user.press("x")
    user.sees(4)

    calls = published(field)
    assert calls["review"].tolist() == ["corrected", "corrected", "rejected", "", "corrected", "", "corrected"]
    assert calls.loc[[0, 1, 4, 6], "duration_s"].tolist() == pytest.approx([0.3, 0.8, 0.1, 0.2], abs=0.025)
    assert calls.loc[1, "n_gaps"] == 1 and calls.loc[2, "reason"] == "merged into another call"
    assert calls.loc[6, ["file", "selection", "Bird"]].tolist() == ["b.wav", 1001, "007"]


def test_the_sheet_accepts_all_but_those_held_back(user, field):
    user.press("s")
    user.sees_sheet(6)
    user.page.click(".tile[data-id='3']")
    user.press("Enter")
    user.sees(3)
    assert published(field)["review"].tolist() == ["accepted"] * 3 + [""] + ["accepted"] * 2
    user.press("z")
    user.saved()
    assert CorrectionLog(field / "out").corrections == {}


def test_in_the_whole_recording_a_missed_call_is_added_and_a_false_one_deleted(user, field):
    user.opens_recording()
    user.press("+")
    user.click(1.65, 1200)
    user.press("Delete", "ArrowRight", "ArrowRight")
    assert user.on_plot("return plot.view.begin") > 1
    user.drag((3.17, 1700), (3.53, 2300))
    expect(user.page.locator(".row")).to_have_count(7)
    user.press("Enter")
    expect(user.page.locator("#call-title")).to_have_text("a.wav, selection 1001")

    calls = published(field)
    assert calls["review"].tolist() == ["", "", "rejected", "", "corrected", "", ""]
    assert cents(calls.loc[4, "f0_median_hz"], 2000) < 20


def test_a_random_sample_gives_an_error_estimate(user, field):
    page = user.page
    user.press("e")
    page.fill("#sample-size", "3")
    page.click("#sample-draw")
    page.click("#sample-review")
    first, second, third = user.queue()
    user.sees(first)
    expect(page.locator("#call-facts")).not_to_contain_text("reliability")
    user.press("ArrowDown", "a")
    user.sees(second)
    user.press("a")
    user.sees(third)
    user.press("a", "e")
    expect(page.locator("#estimate table")).to_contain_text("33.3% (6.1 to 79.2)")
    published(field)
    assert page.inner_text("#estimate blockquote") in (field / "out/methods.txt").read_text()


def test_a_failed_save_is_shown_until_it_is_made_good(user, field, monkeypatch):
    def disk_full(log, edit):
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(CorrectionLog, "append", disk_full)
        user.press("a")
        expect(user.page.locator(".banner")).to_contain_text(
            re.compile("Not saved: accept a.wav, selection 1.*No space")
        )
    expect(user.page.locator("#saving")).to_have_text("Not saved")
    assert user.page.locator(".mark.accepted").count() == 0
    user.page.click("text=Try again")
    user.saved()
    assert published(field).loc[0, "review"] == "accepted"


def test_a_second_tab_sees_edits_and_cannot_overwrite_those_it_has_not_seen(user, browser, editor, field):
    page = browser.new_page(viewport={"width": 1000, "height": 600})
    page.set_default_timeout(PATIENCE_MS)
    held = []
    page.route("**/api/status*", lambda route: held.append(route))
    other = Reviewer(page, editor)
    user.press("ArrowUp")
    user.sees(0)
    other.press("ArrowDown")
    expect(page.locator(".banner")).to_contain_text("another tab")
    page.unroute("**/api/status*")
    other.sees(0)
    page.close()
    assert cents(published(field).loc[0, "f0_median_hz"], 2000) < 20
