"""A lab's own contours become the labels of a study."""

import pytest
import yaml
from batch_helpers import run
from helpers import biopitch, read, run_study

from biopitch.study import synthetic


def test_from_tracked_contours_to_a_benchmark_with_other_trackers(tmp_path):
    synthetic.write_field_example(tmp_path)
    run("track", "recordings", "--selections", "tables", "--out", "out", "--pitchtiers", cwd=tmp_path)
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
