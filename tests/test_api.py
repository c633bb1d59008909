"""The functions for notebooks."""

import subprocess
import sys
import tempfile

import numpy as np
import pandas as pd
import pytest
import soundfile as sf
from batch_helpers import RATE, record, run
from helpers import cents, with_calls
from matplotlib.figure import Figure

import biopitch
from biopitch.io.annotations import pitchtier

CALLS = [(0.3, 0.3, 700), (1.2, 0.3, 900)]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("api")
    record(folder / "owl.wav", 2, CALLS)
    (folder / "owl.csv").write_text("start,end,bird\n0.25,0.65,x\n1.15,1.55,y\n")
    return folder


@pytest.mark.parametrize("source", ["found", "table", "clips"])
def test_measure_returns_what_the_command_writes(folder, source):
    options, keywords = {
        "found": (("--fmin", 300), {"fmin": 300}),
        "table": (("--selections", "owl.csv"), {"selections": folder / "owl.csv"}),
        "clips": (("--clips", "--resolution", 0.01), {"clips": True, "resolution_s": 0.01}),
    }[source]
    run("track", "owl.wav", "--out", source, *options, cwd=folder)
    result = biopitch.measure(folder / "owl.wav", **keywords)
    for name in ("calls", "contours", "recordings"):
        pd.testing.assert_frame_equal(getattr(result, name), pd.read_csv(folder / source / f"{name}.csv"))
    assert result.methods == (folder / source / "methods.txt").read_text().strip()


def test_samples_give_what_their_file_does(folder):
    expected = biopitch.measure(str(folder / "owl.wav")).calls.drop(columns="file")
    whole_numbers, _ = sf.read(folder / "owl.wav", dtype="int16")
    for result in (biopitch.measure(sf.read(folder / "owl.wav")), biopitch.measure(whole_numbers, RATE)):
        pd.testing.assert_frame_equal(result.calls.drop(columns="file"), expected)


def test_boxes_in_a_dataframe_and_a_rate_that_is_no_whole_number():
    samples = with_calls(2, RATE, CALLS)
    boxes = pd.DataFrame({"begin_s": [0.25, 5], "end_s": [0.65, 6], "bird": ["007", "7"]})
    with pytest.warns(UserWarning, match="past the end"):
        result = biopitch.measure(np.array([0 * samples, samples]), RATE + 0.25, selections=boxes)
    assert result.calls.loc[0, ["begin_s", "channel", "bird"]].tolist() == [0.25, 2, "007"]
    assert cents(result.calls.at[0, "f0_median_hz"], 700) < 15


def test_measure_writes_no_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "absent"))
    boxes = pd.DataFrame({"begin_s": [0.25], "end_s": [0.65], "note": ["=1+1"]})
    metadata = pd.DataFrame({"file": ["samples.wav"], "site": ["north"]})
    result = biopitch.measure(with_calls(2, RATE, CALLS), RATE, selections=boxes, metadata=metadata)
    assert result.calls.loc[0, ["status", "note", "site"]].tolist() == ["ok", "=1+1", "north"]
    assert cents(result.contours["f0_hz"].median(), 700) < 15
    assert biopitch.plot(result, selection=1, ax=Figure().subplots()).lines
    assert not list(tmp_path.iterdir())
    with pytest.raises(ValueError, match="needs the columns begin_s and end_s; it has bgin,end_s,note"):
        biopitch.measure(np.ones(RATE), RATE, selections=boxes.rename(columns={"begin_s": "bgin"}))


def test_measure_takes_examples_in_a_dataframe_and_contours_from_praat(tmp_path):
    samples = with_calls(2, RATE, [(0.3, 0.3, 700), (1.2, 0.3, 700)])
    example = pd.DataFrame({"begin_s": [0.28], "end_s": [0.62], "low_hz": [600], "high_hz": [2300]})
    assert "1 boxed example" in biopitch.measure(samples, RATE, like=example).methods
    time_s = np.arange(0.3, 0.6, 0.01)
    (tmp_path / "samples.PitchTier").write_text(pitchtier.render(time_s, np.full(len(time_s), 1400.0), 0.28, 0.62))
    calls = biopitch.measure(samples, RATE, selections=example, contours=tmp_path / "samples.PitchTier").calls
    assert calls.at[0, "review"] == "corrected" and cents(calls.at[0, "f0_median_hz"], 1400) < 15


def test_plot_draws_calls_that_overlap():
    samples = with_calls(1.5, RATE, [(0.2, 1.0, 1000), (0.4, 0.3, 3700)])
    boxes = pd.DataFrame({"begin_s": [0.2, 0.4], "end_s": [1.2, 0.7], "low_hz": [800, 3400], "high_hz": [1200, 4000]})
    ax = biopitch.plot(biopitch.measure(samples, RATE, selections=boxes), ax=Figure().subplots())
    assert ax.lines
    assert ax.get_ylim()[1] > 3700


def test_plot_draws_one_call_or_all(folder):
    result = biopitch.measure(folder / "owl.wav")
    ax = Figure().subplots()
    assert biopitch.plot(result, selection=2, ax=ax) is ax
    assert 0.7 < ax.get_xlim()[0] < 1.2
    assert cents(np.nanmedian(ax.lines[0].get_ydata()), 900) < 15
    whole = biopitch.plot(result, ax=Figure().subplots())
    assert cents(np.nanpercentile(whole.lines[0].get_ydata(), [25, 75]), [700, 900]).max() < 15
    with pytest.raises(ValueError, match="selection=3"):
        biopitch.plot(result, selection=3)


@pytest.mark.parametrize(
    ("name", "option", "meant"),
    [("measure", "fmn", "fmin"), ("track", "f_max", "fmax"), ("fm_frames", "lowhz", "low_hz"), ("plot", "axe", "ax")],
)
def test_each_function_is_listed_and_names_a_mistyped_option(name, option, meant):
    assert name in dir(biopitch)
    with pytest.raises(TypeError, match=f"{name} has no option '{option}'; did you mean '{meant}'"):
        getattr(biopitch, name)(np.zeros(100), RATE, **{option: 1})


def test_a_plain_track_loads_no_heavy_library(folder):
    script = "import sys; from biopitch.cli import app; app(sys.argv[1:], standalone_mode=False); print(*sys.modules)"
    arguments = [sys.executable, "-c", script, "track", "owl.wav", "--out", "light"]
    loaded = set(subprocess.run(arguments, cwd=folder, capture_output=True, text=True, check=True).stdout.split())
    assert "onnxruntime" in loaded
    assert not loaded & {"scipy.signal", "scipy.stats", "matplotlib", "snakemake", "sklearn", "librosa", "torch"}


@pytest.mark.parametrize("option", ["selections", "like", "metadata"])
def test_an_empty_list_of_tables_is_refused(option):
    with pytest.raises(ValueError, match=f"{option} is an empty list"):
        biopitch.measure([0.0] * 8000, 8000, **{option: []})
