"""``biopitch track`` with tables, and ``biopitch fm``."""

import shutil
import subprocess

import numpy as np
import pandas as pd
import parselmouth
import pytest
import soundfile as sf
from batch_helpers import RATE, record, run
from helpers import biopitch, cents, raven_table, read, require, tone, with_calls

from biopitch.results.folder import Results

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
    checked_first, work_began, _ = output.partition("Measured 0.0 of ")
    assert work_began
    for cause in ("shorter than 16 samples", "past the end", "broken.wav: ", "absent.txt: no recording"):
        assert cause in checked_first
        assert output.count(cause) == 1
    contours = read(folder / "out {1}" / "contours.csv").query("file == 'a/same.wav' and selection == 3")
    assert contours["time_s"].between(1.95, 2.45).all()
    assert contours["candidate_hz"].notna().all()


def test_a_captured_log_shows_progress_and_how_tables_were_read(lab):
    for text in ("Begin Time (s)", "seconds of audio (100%)"):
        assert text in lab[1]


def test_the_review_page_draws_each_measured_call_and_lists_the_failures(lab):
    page = (lab[0] / "out {1}" / "review.html").read_text()
    assert page.count("data:image/jpeg") == page.count("data:audio/mpeg") == 6
    assert "past the end" in page


def test_recordings_csv(lab):
    recordings = read(lab[0] / "out {1}" / "recordings.csv").set_index("file")
    own = recordings.loc["a/same.wav", ["status", "duration_s", "n_calls", "calls_per_s", "n_failed"]]
    assert own.tolist() == ["ok", 3, 4, pytest.approx(4 / 3), 2]
    assert recordings.at["broken.wav", "status"] == "failed"
    assert recordings.loc["broken.wav", ["duration_s", "n_calls", "calls_per_s"]].isna().all()


def test_our_raven_table_keeps_the_users_numbers_and_columns(lab):
    ours, theirs = (
        pd.read_csv(lab[0] / name, sep="\t")
        for name in ("out {1}/raven/a/same.selections.txt", "tables/a/same.Table.1.selections.txt")
    )
    box = ["Selection", "Begin Time (s)", "End Time (s)", "Low Freq (Hz)", "High Freq (Hz)"]
    assert ours[box].equals(theirs[box])
    assert ours.at[1, "Note"] == "empty"


def test_r_reads_the_right_types(lab):
    require(shutil.which("Rscript"), "R")
    script = 'x <- read.csv("out {1}/calls.csv");'
    script += 'cat(nrow(x), sapply(x[c("file", "selection", "f0_median_hz", "n_gaps")], class))'
    printed = subprocess.run(["Rscript", "-e", script], cwd=lab[0], capture_output=True, text=True, check=True).stdout
    assert printed == "10 character integer numeric integer"


def test_awkward_names_and_clashing_columns(tmp_path):
    record(tmp_path / "a.wav", 2, [(0.3, 0.3, 700), (1.2, 0.3, 900)])
    header = "selection,start,end,status,user_status,entropy,View\n"
    (tmp_path / "a.csv").write_text(header + '"one\ntwo",0.25,0.65,x,y,"p\tq",side\n007,1.15,1.55,,,,top\n')
    run("track", "a.wav", "--selections", "a.csv", "--out", "out", "--raven", "--pitchtiers", cwd=tmp_path)
    results = Results.open(tmp_path / "out")
    assert results.calls["selection"].tolist() == ["one\ntwo", "007"]
    first = results.calls.loc[0, ["status", "user_user_status", "user_status", "user_entropy"]]
    assert first.tolist() == ["ok", "x", "y", "p\tq"]
    assert cents([np.nanmedian(results.contour(row).f0_hz) for row in (0, 1)], [700, 900]).max() < 15
    lines = [line.split("\t") for line in (tmp_path / "out/raven/a.selections.txt").read_text().splitlines()]
    assert [len(line) for line in lines] == [len(set(lines[0]))] * 3
    assert lines[1][lines[0].index("Original Selection")] == "one two"
    assert len(list((tmp_path / "out/pitchtiers").iterdir())) == 2


def test_another_sites_rows_never_mix_with_a_recording_of_the_same_name(tmp_path):
    record(tmp_path / "siteB" / "rec.wav", 1, [(0.3, 0.3, 700)])
    for site in ("siteA", "siteB"):
        (tmp_path / "tables" / site).mkdir(parents=True)
        (tmp_path / "tables" / site / "boxes.csv").write_text("file,start,end\nrec.wav,0.25,0.65\n")
    run("track", "siteB", "--selections", "tables", "--out", "out", "--raven", cwd=tmp_path, status=1)
    results = Results.open(tmp_path / "out")
    has_frames = {status: len(results.contour(row).time_s) > 0 for row, status in enumerate(results.calls["status"])}
    assert has_frames == {"ok": True, "failed": False}
    assert read(tmp_path / "out/recordings.csv")["file"].is_unique
    assert len((tmp_path / "out/raven/rec.selections.txt").read_text().splitlines()) == 2


def test_metadata_joins_calls_and_recordings(tmp_path):
    for name in ("a", "b"):
        record(tmp_path / "in" / f"{name}.wav", 1, [(0.3, 0.3, 700)])
    (tmp_path / "birds.csv").write_text("file,individual,status\na.wav,007,breeding\n")
    output = run("track", "in", "--metadata", "birds.csv", "--out", "out", cwd=tmp_path)
    assert "b.wav" in output
    calls = Results.open(tmp_path / "out").calls
    assert calls[["individual", "user_status", "status"]].to_numpy().tolist() == [
        ["007", "breeding", "ok"],
        ["", "", "ok"],
    ]
    assert read(tmp_path / "out/recordings.csv").at[0, "user_status"] == "breeding"


def test_time_expansion_and_another_tracker(tmp_path):
    record(tmp_path / "bat.aiff", 1, [(0.3, 0.4, 4000)], rate=25_000)
    (tmp_path / "labels.txt").write_text("0.25\t0.75\tbat\n\\\t3000\t5000\n")
    options = ("--selections", "labels.txt", "--time-expansion", 10, "--tracker", "praat", "--pitchtiers")
    run("track", "bat.aiff", "--out", "out", *options, cwd=tmp_path)
    row = read(tmp_path / "out" / "calls.csv").iloc[0]
    assert row[["begin_s", "low_hz", "f0_median_hz"]].tolist() == pytest.approx([0.025, 30_000, 40_000], rel=0.01)
    assert row["reliability"] > 0.8
    tier = parselmouth.read(str(tmp_path / "out/pitchtiers/bat.sel-1.PitchTier"))
    assert parselmouth.praat.call(tier, "Get value at time", 0.5) == pytest.approx(4000, rel=0.01)
    methods = (tmp_path / "out" / "methods.txt").read_text()
    for fact in ("Boersma", "parselmouth", "by a factor of 10", f"slow-down factor ({row['slowdown']:g}) was chosen"):
        assert fact in methods

    run("track", "bat.aiff", "--out", "out", *options, "--slowdown", 50, "--resolution", 0.002, cwd=tmp_path)
    methods = (tmp_path / "out" / "methods.txt").read_text()
    assert "The slow-down factor was 50." in methods
    assert "was chosen from the F0" not in methods
    assert read(tmp_path / "out" / "calls.csv").at[0, "resolution_s"] == 0.002


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--clips", "--selections", "a.wav"), "--selections and --clips"),
        (("--clips", "--like", "a.wav"), "--like and --clips"),
        (("--resolution", "0"), "--resolution must be above 0"),
        (("--time-expansion", "nan"), "--time-expansion must be above 0"),
        (("--fmin", "900", "--fmax", "800"), "must be below fmax"),
        (("--tracker", "praat", "--slowdown", "1e6"), "slowdown must lie between 0.001 and 1000"),
        (("--tracker", "prat"), "no tracker is named 'prat'"),
        (("--contours", "absent"), "no such file"),
    ],
)
def test_bad_options_are_refused_before_anything_is_written(tmp_path, options, message):
    record(tmp_path / "a.wav", 0.2, [])
    assert message in run("track", "a.wav", "--out", "out", *options, cwd=tmp_path, status=2)
    assert not (tmp_path / "out").exists()


def test_real_tables(data, tmp_path):
    folder = data / "annotations"
    tables = [
        part
        for name in ("raven_pfc_long-billed_hermit", "IC_02_037.01", "IC_02_037.02")
        for part in ("--selections", folder / f"{name}.txt")
    ]
    run("track", folder, *tables, "--out", "out", cwd=tmp_path)
    calls = read(tmp_path / "out" / "calls.csv")
    hermits, gibbons = (calls[calls["file"].str.startswith(start)] for start in ("Phae", "IC"))
    assert (len(hermits), hermits["file"].nunique()) == (11, 4)
    assert (hermits["status"] == "ok").all()
    is_buried = (gibbons["end_s"] - gibbons["begin_s"] < 0.08) & ~(gibbons["snr_db"] >= 12)
    assert (gibbons["status"] == "ok")[~is_buried].all()
    gibbons = gibbons[gibbons["status"] == "ok"]
    ravens = gibbons["Peak Freq Contour (Hz)"].fillna(gibbons["Peak.Freq.Contour..Hz."])
    medians = ravens.map(lambda cell: np.median(np.array(cell.split(";"), float)))
    assert np.median(cents(gibbons["f0_median_hz"], medians.to_numpy())) < 50


@pytest.mark.xfail(reason="12 brief notes in the echo of the one before are unvoiced; release 0.2 left 8", strict=True)
def test_nearly_all_boxed_gibbon_notes_have_a_pitch(data, tmp_path):
    folder = data / "annotations"
    tables = [part for number in (1, 2) for part in ("--selections", folder / f"IC_02_037.0{number}.txt")]
    run("track", folder, *tables, "--out", "out", cwd=tmp_path)
    assert (read(tmp_path / "out" / "calls.csv")["status"] == "ok").sum() >= 101


@pytest.mark.parametrize("mode", ["track", "track --clips", "track --selections a.csv", "fm --method ss"])
def test_a_wav_without_samples_is_a_failed_row_with_its_cause(tmp_path, mode):
    sf.write(tmp_path / "a.wav", np.empty(0), RATE)
    (tmp_path / "a.csv").write_text("start,end\n0.1,0.2\n")
    run(*mode.split(), "a.wav", "--out", "out", cwd=tmp_path, status=1)
    (row,) = read(tmp_path / "out" / ("features.csv" if "fm" in mode else "calls.csv")).itertuples()
    assert row.status == "failed" and "no samples" in row.reason


def test_a_name_that_is_not_utf8_is_one_failed_row(tmp_path):
    sf.write(tmp_path / "a.wav", tone(440, 0.2, RATE), RATE)
    (tmp_path / "a.wav").rename(tmp_path / "caf\udce9.wav")
    run("track", ".", "--out", "out", cwd=tmp_path, status=1)
    assert read(tmp_path / "out" / "calls.csv")["reason"].tolist() == [r"caf\xe9.wav: its name is not UTF-8; rename it"]


def test_fm_on_real_odd_audio(data, tmp_path):
    (tmp_path / "empty.wav").touch()
    run(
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
