"""``biopitch track``, ``fm`` and ``init``, run as a user runs them."""

import shutil
import signal
import subprocess
import time
import tracemalloc
from functools import partial

import numpy as np
import pandas as pd
import pytest
import soundfile as sf
import yaml
from helpers import biopitch, cents, command, noise, raven_table, read, require, run_study, tone, with_calls

from biopitch.analysis.call import measure_call
from biopitch.core.hints import Hints
from biopitch.io.annotations.registry import read_annotation
from biopitch.io.audio import Recording
from biopitch.lab import review_page as review
from biopitch.study import synthetic
from biopitch.trackers import registry

RATE = 16_000
AWKWARD = """=Zoë's {site} "A" <img src=x onerror=alert(1)>.WAV"""
TRACK = ("track", "recordings", "--selections", "tables", "--out", "out {1}", "--raven", "--pitchtiers")


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lab")
    recordings = folder / "recordings"
    for site, f0_hz in (("a", 500), ("b", 800)):
        (recordings / site).mkdir(parents=True)
        samples = with_calls(3, RATE, [(0.5, 0.4, f0_hz), (2, 0.4, 1200)])
        sf.write(recordings / site / "same.wav", np.column_stack([0 * samples, samples]), RATE)
    sf.write(recordings / AWKWARD, with_calls(1, RATE, [(0.3, 0.4, 700)]), RATE)
    (recordings / "broken.wav").write_text("not audio")
    (recordings / "._broken.wav").write_text("not audio")
    boxes = [
        (0.45, 0.95, 300, 2000, "=1+1", "mine"),
        (1.2, 1.6, 300, 2000, "empty", ""),
        (1.95, 2.45, 1000, 1400, "x", ""),
        (2.3, 2.6, 1000, 4000, "x", ""),
        (1, 1.00006, 300, 2000, "x", ""),
        (5, 6, 300, 2000, "x", ""),
    ]
    raven_table(folder / "tables" / "a" / "same.Table.1.selections.txt", boxes, "\tNote\tstatus")
    for name in ("b/same", AWKWARD[:-4], "broken", "absent"):
        raven_table(folder / "tables" / f"{name}.txt", [(0.25, 0.95, 300, 4000)])
    return folder, biopitch(*TRACK, cwd=folder, status=1)


def test_one_row_per_selection_and_all_problems_at_once(lab):
    folder, output = lab
    calls = read(folder / "out {1}" / "calls.csv").set_index("file")
    own = calls.loc["a/same.wav"]
    assert len(calls) == 10
    assert own["status"].tolist() == ["ok", "unvoiced", "ok", "ok", "failed", "failed"]
    assert own["selection"].tolist() == [1, 2, 3, 4, 5, 6]
    assert own["reason"].str.contains("overlapping").tolist() == [False, False, True, True, False, False]
    assert own.iloc[0][["Note", "user_status", "channel"]].tolist() == ["'=1+1", "mine", 2]
    assert own.iloc[[1, 4, 5]]["f0_median_hz"].isna().all()
    found = [*own["f0_median_hz"].iloc[[0, 2]], *calls.loc[["b/same.wav", "'" + AWKWARD], "f0_median_hz"]]
    assert cents(found, [500, 1200, 800, 700]).max() < 15
    assert own["duration_s"].iloc[0] == pytest.approx(0.4, abs=0.03)
    checked_first = output.partition("4 failed")[0]
    for cause in ("shorter than 16 samples", "past the end", "broken.wav: corrupt", "absent.txt: no recording"):
        assert cause in checked_first
    contours = read(folder / "out {1}" / "contours.csv").query("file == 'a/same.wav' and selection == 3")
    assert contours["time_s"].between(1.95, 2.45).all()
    assert contours["candidate_hz"].notna().all()


def test_our_raven_table_keeps_the_users_numbers_and_columns(lab):
    ours, theirs = (
        read_annotation(lab[0] / name)
        for name in ("out {1}/raven/a/same.selections.txt", "tables/a/same.Table.1.selections.txt")
    )
    assert [(s.name, s.begin_s, s.high_hz) for s in ours] == [(s.name, s.begin_s, s.high_hz) for s in theirs]
    assert ours[1].columns["Note"] == "empty"


def test_r_reads_the_right_types(lab):
    require(shutil.which("Rscript"), "R")
    script = 'x <- read.csv("out {1}/calls.csv");'
    script += 'cat(nrow(x), sapply(x[c("file", "selection", "f0_median_hz", "n_gaps")], class))'
    printed = subprocess.run(["Rscript", "-e", script], cwd=lab[0], capture_output=True, text=True, check=True).stdout
    assert printed == "10 character integer numeric integer"


def test_the_review_page_in_a_browser(lab):
    from playwright.sync_api import sync_playwright

    require(shutil.which("chromium"), "Chromium")
    flags = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags).new_page()
        events = []
        page.on("dialog", lambda dialog: events.append(dialog.message))
        page.on("request", lambda request: request.url.startswith(("file:", "data:")) or events.append(request.url))
        page.goto((lab[0] / "out {1}" / "review.html").as_uri())
        order = page.locator(".card").evaluate_all("cards => cards.map(card => +card.dataset.reliability)")
        assert len(order) == 6
        assert order == sorted(order)
        assert f"{AWKWARD}, selection 1" in page.locator("h3").all_inner_texts()
        assert page.locator("img").count() == 0
        assert page.locator(".contour").last.bounding_box()["width"] > 100
        loaded = (
            "a => new Promise(done => { a.onloadedmetadata = () => done(a.duration); a.preload = 'auto'; a.load() })"
        )
        assert 0.4 < page.locator("audio").last.evaluate(loaded) < 1.2
        page.check("#hide")
        assert not page.locator(".contour").last.is_visible()
        assert events == []


def test_the_review_page_is_bounded(monkeypatch):
    monkeypatch.setattr(review, "_view", lambda call: None)
    reliability = np.random.default_rng(0).random(10_000).round(6)
    calls = pd.DataFrame({"file": np.arange(10_000) // 3, "reliability": reliability, "f0_median_hz": 500.0})
    page = review.review_page(calls.assign(selection="1", status="ok", reason=""), "")
    assert page.count("<article") == review.LEAST_RELIABLE + review.RANDOM_SAMPLE
    assert page.split('data-reliability="')[1].startswith(str(reliability.min()))
    assert len(page) < 200_000


def test_reruns_do_only_what_changed_and_spare_edits(lab, tmp_path):
    folder = shutil.copytree(lab[0], tmp_path / "copy")
    out = folder / "out {1}"
    biopitch(*TRACK, cwd=folder, status=1)
    first = (out / "contours.csv").read_bytes()
    assert first == (lab[0] / "out {1}" / "contours.csv").read_bytes()
    corrected = out / "pitchtiers" / "a" / "same.sel-1.PitchTier"
    corrected.write_text("corrected in Praat")
    sf.write(folder / "recordings" / "b" / "same.wav", with_calls(3, RATE, [(0.5, 0.4, 900)]), RATE)
    output = biopitch(*TRACK, cwd=folder, status=1)
    assert "2 unchanged recording(s) reused" in output
    assert cents(read(out / "calls.csv").set_index("file").at["b/same.wav", "f0_median_hz"], 900) < 15
    assert corrected.read_text() == "corrected in Praat"
    (out / "calls.csv").write_text("my own notes")
    assert "did not write" in biopitch(*TRACK, cwd=folder, status=2)
    assert (out / "calls.csv").read_text() == "my own notes"
    assert "holds recordings" in biopitch("track", "recordings", "--out", "recordings", cwd=folder, status=2)


def test_after_ctrl_c_it_resumes(tmp_path):
    (tmp_path / "in").mkdir()
    for number in range(12):
        sf.write(tmp_path / "in" / f"{number}.flac", with_calls(4, RATE, [(1, 2, 400 + number)]), RATE)
    arguments = ("track", "in", "--out", "out", "--cores", 1)
    # Tests started in the background would pass on their deafness to Ctrl-C.
    listen = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(command(*arguments), cwd=tmp_path, stderr=subprocess.DEVNULL, preexec_fn=listen) as process:
        while process.poll() is None and not list(tmp_path.glob("out/.biopitch/track/cache/[!.]*.json")):
            time.sleep(0.02)
        process.send_signal(signal.SIGINT)
    assert process.returncode == 130
    assert not (tmp_path / "out" / "calls.csv").exists()
    assert "reused" in biopitch(*arguments, cwd=tmp_path)
    assert read(tmp_path / "out" / "calls.csv")["status"].tolist() == ["ok"] * 12


def test_time_expansion_and_another_tracker(tmp_path):
    sf.write(tmp_path / "bat.aiff", with_calls(1, 25_000, [(0.3, 0.4, 4000)]), 25_000)
    (tmp_path / "labels.txt").write_text("0.25\t0.75\tbat\n\\\t3000\t5000\n")
    options = ("--selections", "labels.txt", "--time-expansion", 10, "--tracker", "praat", "--pitchtiers")
    biopitch("track", "bat.aiff", "--out", "out", *options, cwd=tmp_path)
    row = read(tmp_path / "out" / "calls.csv").iloc[0]
    assert row[["begin_s", "low_hz", "f0_median_hz"]].tolist() == pytest.approx([0.025, 30_000, 40_000], rel=0.01)
    assert row["reliability"] > 0.8
    assert np.median(read_annotation(tmp_path / "out/pitchtiers/bat.sel-1.PitchTier")[0].f0_hz) == pytest.approx(
        4000, rel=0.01
    )
    assert "Boersma" in (tmp_path / "out" / "methods.txt").read_text()


def boxed(path, begin_s, end_s, low_hz=np.nan, high_hz=np.nan):
    box = {"begin_s": begin_s, "end_s": end_s, "low_hz": low_hz, "high_hz": high_hz, "channel": None}
    return measure_call(registry.load("biopitch"), Recording(path), box, np.empty((0, 2)), Hints())


@pytest.fixture(scope="module")
def call():
    progress = np.linspace(0, 1, RATE // 2)
    samples = noise(2.5, RATE, 0.01)
    samples[RATE : RATE + len(progress)] += tone(
        600 * 2 ** (0.4 * np.sin(2 * np.pi * progress)), 0.5, RATE, (0.3, 1, 0.6, 0.3)
    )
    return samples


def test_the_size_of_a_box_does_not_matter(call, tmp_path):
    sf.write(tmp_path / "a.wav", call, RATE)
    tight = boxed(tmp_path / "a.wav", 0.98, 1.52, 420, 850)[0]
    assert (tight["reason"], tight["n_inflections"]) == ("", 2)
    for box in ((0.925, 1.575, 380, 900), (0.98, 1.52, 420, 3500)):
        loose = boxed(tmp_path / "a.wav", *box)[0]
        for name in ("f0_median_hz", "f0_min_hz", "f0_max_hz", "f0_start_hz", "f0_end_hz", "duration_s"):
            assert loose[name] == pytest.approx(tight[name], rel=0.03), name
        for name in ("fm_med_hz_per_s", "salience", "ofr", "snr_db", "n_inflections", "voiced_fraction"):
            assert loose[name] == pytest.approx(tight[name], rel=0.1), name
    assert "range's edge" in boxed(tmp_path / "a.wav", 0.98, 1.52, 420, 700)[0]["reason"]


def test_a_box_around_a_stack_without_its_fundamental(tmp_path):
    samples = noise(2, RATE)
    samples[RATE // 2 :][:RATE] += tone(np.linspace(120, 140, RATE), 1, RATE, (0, 1, 0.8, 0.8, 0.5, 0.4))
    sf.write(tmp_path / "a.wav", samples, RATE)
    row = boxed(tmp_path / "a.wav", 0.45, 1.55, 210, 900)[0]
    assert (cents(row["f0_median_hz"], 130) < 20, row["reason"]) == (True, "F0 below the box")


def test_a_selection_late_in_an_hour_is_read_alone(call, tmp_path):
    sf.write(tmp_path / "cut.wav", call, RATE)
    with sf.SoundFile(tmp_path / "hour.wav", "w", RATE, 1) as file:
        for _ in range(59):
            file.write(np.zeros(60 * RATE, "i2"))
        file.write(call)
    expected = boxed(tmp_path / "cut.wav", 0.98, 1.52)[1]
    tracemalloc.start()
    found = boxed(tmp_path / "hour.wav", 3540.98, 3541.52)[1]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 60e6
    times = np.linspace(1.02, 1.48, 50)
    assert (
        cents(
            np.interp(times + 3540, found.time_s, found.f0_hz), np.interp(times, expected.time_s, expected.f0_hz)
        ).max()
        < 20
    )


def test_real_tables(data, tmp_path):
    folder = data / "annotations"
    tables = [
        part
        for name in ("raven_pfc_long-billed_hermit", "IC_02_037.01", "IC_02_037.02")
        for part in ("--selections", folder / f"{name}.txt")
    ]
    biopitch("track", folder, *tables, "--out", "out", cwd=tmp_path)
    calls = read(tmp_path / "out" / "calls.csv")
    hermits, gibbons = (calls[calls["file"].str.startswith(start)] for start in ("Phae", "IC"))
    assert (len(hermits), hermits["file"].nunique()) == (11, 4)
    assert (calls["status"] == "ok").all()
    ravens = gibbons["Peak Freq Contour (Hz)"].fillna(gibbons["Peak.Freq.Contour..Hz."])
    medians = ravens.map(lambda cell: np.median(np.array(cell.split(";"), float)))
    assert np.median(cents(gibbons["f0_median_hz"], medians.to_numpy())) < 50


def test_a_name_that_is_not_utf8_is_one_failed_row(tmp_path):
    sf.write(tmp_path / "a.wav", tone(440, 0.2, RATE), RATE)
    (tmp_path / "a.wav").rename(tmp_path / "caf\udce9.wav")
    biopitch("track", ".", "--out", "out", cwd=tmp_path, status=1)
    assert read(tmp_path / "out" / "calls.csv")["reason"].tolist() == [r"caf\xe9.wav: its name is not UTF-8; rename it"]


def test_fm_on_real_odd_audio(data, tmp_path):
    (tmp_path / "empty.wav").touch()
    biopitch(
        "fm",
        data / "odd-audio",
        "empty.wav",
        "--out",
        "out",
        "--method",
        "ss",
        "--method",
        "dd",
        cwd=tmp_path,
        status=1,
    )
    features = read(tmp_path / "out" / "features.csv")
    assert features["status"].value_counts().to_dict() == {"ok": 14, "flagged": 2, "failed": 2}
    assert (features["freq_med"].between(2000, 10_000) == (features["status"] != "failed")).all()


def test_from_tracked_contours_to_a_benchmark_with_other_trackers(tmp_path):
    synthetic.write_field_example(tmp_path)
    biopitch("track", "recordings", "--selections", "tables", "--out", "out", "--pitchtiers", cwd=tmp_path)
    biopitch("init", "recordings", "--annotations", "out/pitchtiers", cwd=tmp_path)
    config = yaml.safe_load((tmp_path / "study.yaml").read_text())
    (taxon,) = config["f0"]["taxa"]
    assert 3 <= taxon["slowdown"] <= 6
    assert 5 <= taxon["window_ms"] <= 20
    (tmp_path / "mine.py").write_text("def flat(samples, rate):\n    return [0, len(samples) / rate], [100, 100]\n")
    for file, frames in read(tmp_path / "out" / "contours.csv").groupby("file"):
        (tmp_path / "theirs").mkdir(exist_ok=True)
        frames[["time_s", "f0_hz", "confidence"]].to_csv(
            tmp_path / "theirs" / file.replace(".wav", ".csv"), index=False
        )
    config["f0"]["trackers"] = [{"name": "copy", "contours": "theirs"}, {"name": "flat", "function": "mine.py:flat"}]
    run_study(tmp_path, config)
    scores = read(tmp_path / "results/recordings/f0/scores.csv").set_index("tracker")
    assert scores.at["copy", "n_calls"] == len(list((tmp_path / "out" / "pitchtiers").iterdir())) >= 14
    assert scores["pitch_accuracy"].to_dict() == {"copy": pytest.approx(1, abs=0.02), "flat": 0}
    paired = read(tmp_path / "results/recordings/f0/differences.csv").iloc[0]
    assert (paired["n_groups"], paired["difference"]) == (3, pytest.approx(1, abs=0.02))
