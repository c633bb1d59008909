"""Studies from config to report."""

import os
import shutil
import signal
import subprocess
import time

import pandas as pd
import pytest
import soundfile as sf
import yaml
from helpers import HOWLS, ROOT, biopitch, command, planned_jobs, read, require, run_study, tone

from biopitch.analysis.fm.settings import FEATURES, METHOD_NAMES
from biopitch.study.config.fm import FeatureTable
from biopitch.study.figures.names import BEST, gallery_files
from biopitch.study.fm.datasets import read_features

CONFIG = {
    "name": "small",
    "shard_files": 10,
    "f0": {
        "manifest": "howls/manifest.csv",
        "taxa": [{"name": "grey wolves", "path": "howls", **HOWLS}],
        "trackers": ["praat", "biopitch"],
    },
}
SUMMARIES = {"score_calls": 1, "summarise_f0": 1, "draw_best2025": 1, "write_report": 1}
SCORES = "results/small/f0/scores.csv"


def with_bad_files(corpus, folder):
    howls = shutil.copytree(corpus / "howls", folder / "howls")
    (howls / "<b>corrupt.wav").write_text("not audio")
    (howls / "synthetic_1_1.csv").write_text("Time,Freq\n0.1,oops\n")
    (howls / "synthetic_1_2.csv").unlink()


@pytest.fixture(scope="module")
def finished(corpus, tmp_path_factory):
    """A study that was killed outright midway, then run again."""
    folder = tmp_path_factory.mktemp("study")
    with_bad_files(corpus, folder)
    (folder / "study.yaml").write_text(yaml.safe_dump(CONFIG))
    arguments = command("run", "--cores", 2, "--configfile", "study.yaml")
    with subprocess.Popen(arguments, cwd=folder, start_new_session=True, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None and not list(folder.glob("results/small/f0/frames/*/*/s*.parquet")):
            time.sleep(0.02)
        os.killpg(process.pid, signal.SIGKILL)
    assert not (folder / SCORES).exists()
    run_study(folder, CONFIG)
    return folder


def test_bad_files_are_listed_and_the_rest_is_scored(finished):
    scores = read(finished / SCORES)
    assert scores[["n_calls", "n_failed", "n_unreadable", "n_groups"]].to_numpy().tolist() == [[10, 0, 2, 4]] * 2
    assert scores.set_index("tracker").at["biopitch", "pitch_accuracy"] > 0.9
    problems = read(finished / "results/small/f0/problems.csv").set_index("file")
    assert problems["status"].to_dict() == {
        "<b>corrupt.wav": "unreadable",
        "synthetic_1_1.csv": "unreadable",
        "synthetic_1_2.wav": "unlabelled",
    }
    report = (finished / "results/small/report.html").read_text()
    assert "&lt;b&gt;corrupt.wav" in report
    assert "line 2, Freq" in report
    assert report.count("data:image/png") == 9
    assert report.index("has the highest pitch accuracy") < report.index("data:image/png")
    assert all(os.path.getsize(path) for path in gallery_files(str(finished / "results/small"), BEST))
    assert not (finished / "results/small/fm").exists()


def test_a_change_reruns_what_depends_on_it_and_nothing_else(finished):
    def planned(config=CONFIG):
        return planned_jobs(run_study(finished, config, "-n"))

    assert planned() == {}
    shards = len(list(finished.glob("results/small/f0/work/*/calls/*.parquet")))
    assert shards > 1
    assert planned(CONFIG | {"f0": CONFIG["f0"] | {"praat": {"floor_hz": 100}}}) == {"track_calls": shards} | SUMMARIES
    manifest, times = finished / "howls" / "manifest.csv", (finished / "howls" / "manifest.csv").stat()
    manifest.touch()
    assert planned() == {"index_calls": 1} | SUMMARIES
    os.utime(manifest, ns=(times.st_atime_ns, times.st_mtime_ns))
    sf.write(finished / "howls" / "new.wav", tone(400, 0.5, 8000), 8000)
    assert planned() == {"list_calls": 1, "index_calls": 1, "characterise_calls": 1, "track_calls": 2} | SUMMARIES
    (finished / "howls" / "new.wav").unlink()


def test_a_dropped_tracker_leaves_no_frames(finished, tmp_path):
    folder = shutil.copytree(finished, tmp_path / "copy")
    taxon = CONFIG["f0"]["taxa"][0]
    config = CONFIG | {"f0": CONFIG["f0"] | {"trackers": ["biopitch"]}}
    run_study(folder, config, f"results/small/f0/call_scores/{taxon['name']}.parquet")
    assert [path.name for path in folder.glob("results/small/f0/frames/*/*")] == ["biopitch"]


def test_slurm_gives_the_scores_of_a_local_run(finished, corpus, tmp_path):
    is_up = shutil.which("scontrol") and subprocess.run(["scontrol", "ping"], capture_output=True).returncode == 0
    require(is_up and os.environ.get("BIOPITCH_TEST_SLURM"), "the one-node Slurm that .ci/slurm starts")
    with_bad_files(corpus, tmp_path)
    polling = ("--slurm-init-seconds-before-status-checks", 1, "--seconds-between-status-checks", 1)
    output = run_study(tmp_path, CONFIG, "--profile", "slurm", "--verbose", *polling)
    assert output.count("has been submitted with SLURM jobid") >= 8
    assert (tmp_path / SCORES).read_bytes() == (finished / SCORES).read_bytes()


def test_pesto_trains_on_a_folder_without_annotations(corpus, tmp_path):
    shutil.copytree(corpus / "howls", tmp_path / "howls", ignore=shutil.ignore_patterns("*.csv"))
    section = {"taxa": CONFIG["f0"]["taxa"], "trackers": ["pesto-bio"], "pesto": {"max_steps": 2, "batch_size": 4}}
    run_study(tmp_path, {"name": "small", "f0": section})
    assert read(tmp_path / SCORES)[["n_calls", "pitch_accuracy"]].iloc[0].fillna(-1).tolist() == [0, -1]
    assert (tmp_path / "results/small/f0/models/pesto-bio/grey wolves.ckpt").exists()
    assert "for lack of usable annotations" in (tmp_path / "results/small/report.html").read_text()


def test_a_bad_config_stops_the_run_before_any_job(tmp_path):
    output = run_study(tmp_path, CONFIG | {"f00": {}}, status=1)
    assert "f00: unknown key" in output
    assert not (tmp_path / "results").exists()


def test_the_demo_plans_every_stage(tmp_path):
    jobs = planned_jobs(biopitch("run", "-n", cwd=tmp_path))
    assert {"make_calls", "train_pesto", "train_crepe_consp", "train_crepe_heterosp", "score_finding"} <= set(jobs)
    assert not any(rule.startswith("download") for rule in jobs)


def test_the_real_studies_plan(data, tmp_path):
    (tmp_path / "work").mkdir()
    (tmp_path / "shared").symlink_to(data.parent)
    for name, count in (("real", 36), ("real-training", 25)):
        output = biopitch("run", "-n", "--configfile", f"../shared/{name}.yaml", cwd=tmp_path / "work")
        assert planned_jobs(output)["track_calls"] == count


def test_a_config_and_features_of_release_0_1_still_run(data, tmp_path):
    release = shutil.copytree(data / "release-0.1", tmp_path / "release", copy_function=shutil.copyfile)
    for folder in (release, *(path for path in release.rglob("*") if path.is_dir())):
        folder.chmod(0o755)
    biopitch("run", "results/recordings/f0/scores.csv", "--cores", 2, "--configfile", "study.yaml", cwd=release)
    scores = read(release / "results/recordings/f0/scores.csv").set_index("tracker")
    assert scores["n_calls"].to_dict() == dict.fromkeys(["biopitch", "praat", "pyin"], 17)
    assert scores.at["biopitch", "pitch_accuracy"] > 0.8

    stored = read(release / "features.csv")
    features = read_features(release / "features.csv", FeatureTable(path="features.csv"), METHOD_NAMES)
    columns = ["file", "method", "species", "recordist", *FEATURES]
    expected, found = (table[columns].sort_values(columns[:2], ignore_index=True) for table in (stored, features))
    pd.testing.assert_frame_equal(found, expected, check_dtype=False)


def test_the_paper_plans_without_network_or_credentials(tmp_path):
    output = biopitch("run", "-n", "--profile", "slurm", "--configfile", ROOT / "config" / "paper.yaml", cwd=tmp_path)
    jobs = planned_jobs(output)
    assert (jobs["train_crepe_consp"], jobs["train_pesto"], jobs["download_dryad"]) == (70, 14, 1)
    assert sum(jobs.values()) < 5000
    assert "PassaASA is absent" in output
    with_gpu = {job.split()[0].rstrip(":") for job in output.split("rule ")[1:] if "gpu=1" in job}
    assert with_gpu == {"train_crepe_consp", "train_crepe_heterosp", "train_pesto", "track_calls"}
