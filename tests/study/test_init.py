"""A lab's own contours become the labels of a study."""

import numpy as np
import pytest
import review_helpers
import soundfile as sf
import yaml
from helpers import biopitch, read, run_study

from biopitch.core.errors import InputError
from biopitch.study.init import write_study


@pytest.fixture
def field(tmp_path_factory, monkeypatch):
    """Six tracked calls in two recordings, with their PitchTiers."""
    folder = review_helpers.copy_batch(tmp_path_factory)
    monkeypatch.chdir(folder)
    return folder


def test_from_pitchtiers_to_a_benchmark_with_other_peoples_trackers(field):
    biopitch("init", "recordings", "--annotations", "out/pitchtiers", cwd=field)
    config = yaml.safe_load((field / "study.yaml").read_text())
    (taxon,) = config["f0"]["taxa"]
    assert 300 < 1050 / taxon["slowdown"] < 800  # the calls' median F0, slowed
    (field / "mine.py").write_text("def flat(samples, rate):\n    return [0, len(samples) / rate], [100, 100]\n")
    (field / "theirs").mkdir()
    for file, frames in read(field / "out" / "contours.csv").groupby("file"):
        frames[["time_s", "f0_hz", "confidence"]].to_csv(field / "theirs" / file.replace(".wav", ".csv"), index=False)
    config["f0"]["trackers"] = [{"name": "copy", "contours": "theirs"}, {"name": "flat", "function": "mine.py:flat"}]
    run_study(field, config, "results/recordings/f0/scores.csv")
    scores = read(field / "results/recordings/f0/scores.csv").set_index("tracker")
    assert scores.at["copy", "n_calls"] == 6
    assert scores["pitch_accuracy"].to_dict() == {"copy": pytest.approx(1, abs=0.02), "flat": 0}
    paired = read(field / "results/recordings/f0/differences.csv").iloc[0]
    assert (paired["n_groups"], paired["difference"]) == (2, pytest.approx(1, abs=0.02))


def test_reviewed_calls_become_labels_and_the_report_says_where_they_began(field):
    review_helpers.edit(field, "octave", 0, octaves=1)
    review_helpers.edit(field, "accept", 1)
    review_helpers.edit(field, "reject", 2, reason="another species")
    review_helpers.edit(field, "accept", 4)
    review_helpers.published(field)
    assert "Copied 2 accepted and 1 corrected calls" in biopitch("init", "out", cwd=field)

    manifest = read(field / "study-calls" / "manifest.csv")
    assert manifest[["group", "selection", "review", "Bird"]].to_numpy().tolist() == [
        ["a.wav", 1, "corrected", "red"],
        ["a.wav", 2, "accepted", "red"],
        ["b.wav", 1, "accepted", "007"],
    ]
    clip, rate = sf.read(field / "study-calls" / manifest.at[1, "file"])
    start = round(manifest.at[1, "clip_begin_s"] * rate)
    np.testing.assert_array_equal(clip, sf.read(field / "recordings" / "a.wav")[0][start : start + len(clip)])
    assert (start + len(clip)) / rate == pytest.approx(1.4)  # half way to the rejected call's box

    config = yaml.safe_load((field / "study.yaml").read_text())
    config["f0"]["trackers"] = ["biopitch"]
    run_study(field, config)
    # The octave that the review planted is the label, and the tracker is marked down for it.
    assert read(field / "results/out/f0/characteristics.csv")["f0_median_hz"].tolist() == pytest.approx(
        [2000, 1500, 800], rel=0.01
    )
    scores = read(field / "results/out/f0/scores.csv").iloc[0]
    assert (scores["n_groups"], scores["pitch_accuracy"]) == (2, pytest.approx(2 / 3, abs=0.04))
    opening = (field / "results/out/report.html").read_text().partition("<h2")[0]
    assert "The labels of out began as contours from biopitch 0." in opening


def test_a_folder_without_reviewed_calls_is_refused_and_nothing_is_written(field):
    with pytest.raises(InputError, match="no accepted or corrected call"):
        write_study(field / "out", None, field / "study.yaml")
    assert not list(field.glob("study*"))
