"""What reruns a rule, and how jobs are started."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from helpers import HOWLS, ROOT, planned_jobs
from pipeline_helpers import imported_by

from biopitch.trackers import registry
from biopitch.workflow import pipeline
from biopitch.workflow.pipeline import NARROW_SCRIPTS, PACKAGE, library, library_files


def names(files):
    return {Path(file).relative_to(PACKAGE).as_posix() for file in files if Path(file).is_relative_to(PACKAGE)}


def tracking(name):
    return names(library_files("track_calls", *registry.sources_of(name)))


@pytest.mark.parametrize("script", NARROW_SCRIPTS)
def test_a_script_depends_on_all_that_it_imports(script):
    modules = [name for name in imported_by([ROOT / "scripts" / f"{script}.py"]) if name.startswith("biopitch.")]
    files = {module.removeprefix("biopitch.").replace(".", "/") + ".py" for module in modules}
    listed = set().union(*map(tracking, registry.TRACKERS)) if script == "track_calls" else names(library_files(script))
    assert {file for file in files - listed if (PACKAGE / file).exists()} == set()


@pytest.mark.parametrize("script", ["make_calls", "list_calls", "index_calls", "train_crepe", "train_pesto"])
def test_figures_and_lab_code_neither_retrain_nor_retrack(script):
    unrelated = ("lab/", "study/figures/", "io/pages/", "analysis/drawing/", "analysis/comparing/", "study/fm/")
    assert not [name for name in names(library_files(script)) | tracking("biopitch") if name.startswith(unrelated)]


def test_a_tracker_depends_on_its_own_files_and_no_other_trackers():
    assert "trackers/runner.py" in tracking("praat") & tracking("biopitch") & tracking(None)
    assert tracking("crepe-music") - tracking("praat") == {"trackers/crepe.py", "trackers/crepe_network.py"}
    assert "trackers/pitchnet/weights.onnx" in tracking("biopitch") - tracking("praat")
    assert tracking("model.pt") == tracking("crepe-consp") | tracking("pesto-bio")


def test_a_rules_code_input_changes_with_the_code_and_only_then(tmp_path, monkeypatch):
    source = tmp_path / "edited.py"
    source.write_text("a = 1")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(pipeline, "library_files", lambda script: [source])

    def state():
        (path,) = map(Path, library.__wrapped__("script"))
        return path.read_text(), path.stat().st_mtime_ns

    first = state()
    assert first[1] == source.stat().st_mtime_ns
    shutil.rmtree(".snakemake")
    assert state() == first
    source.write_text("a = 2")
    assert state()[0] != first[0]


def test_tracking_jobs_under_a_path_with_spaces(corpus, tmp_path):
    """One study serves to check the interpreter's path, the GPU setting and the libraries' versions."""
    folder = tmp_path / "José's field work (2025)"
    folder.mkdir()
    (folder / "my env").symlink_to(sys.prefix)
    interpreter = folder / "my env" / Path(sys.executable).relative_to(sys.prefix)
    (folder / "mine.py").write_text(
        "import os, pathlib\n"
        "pathlib.Path('gpus.txt').write_text(os.environ['CUDA_VISIBLE_DEVICES'])\n"
        "def track(samples, rate):\n    return [0, 1], [440, 440]\n"
    )
    trackers = ["praat", "crepe-music", {"name": "mine", "function": "mine.py:track"}]
    f0 = {"taxa": [{"name": "howls", "path": str(corpus / "howls"), **HOWLS}], "trackers": trackers}
    (folder / "study.yaml").write_text(yaml.safe_dump({"name": "s", "f0": f0}))

    def run(tracker, *options, status=0, **env):
        frames = f"results/s/f0/frames/howls/{tracker}/s.parquet"
        command = [interpreter, "-c", "from biopitch.cli import app; app()", "run", frames, "--configfile=study.yaml"]
        done = subprocess.run([*command, *options], cwd=folder, env=os.environ | env, capture_output=True, text=True)
        assert done.returncode == status, done.stderr[-3000:]
        return done.stdout + done.stderr

    run("mine", CUDA_VISIBLE_DEVICES="0")
    assert (folder / "gpus.txt").read_text() == "-1"
    assert "no GPU is usable" in run("crepe-music", "--config", "gpus=1", status=1, CUDA_VISIBLE_DEVICES="-1")

    run("praat")
    assert planned_jobs(run("praat", "--dry-run")) == {}
    upgrade = tmp_path / "upgrades" / "praat_parselmouth-99.dist-info"
    upgrade.mkdir(parents=True)
    (upgrade / "METADATA").write_text("Name: praat-parselmouth\nVersion: 99\n")
    path = os.pathsep.join([str(upgrade.parent), *sys.path])
    assert planned_jobs(run("praat", "--dry-run", PYTHONPATH=path)) == {"track_calls": 1}
