"""The pins, and a core-only install outside the checkout."""

import os
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions
from itertools import chain

import pytest
import yaml
from helpers import ROOT, read, require
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from pipeline_helpers import imported_by

NOT_IN_CORE = {"torch", "pesto-pitch", "swift-f0", "librosa", "numba", "platformdirs", "python-weka-wrapper3"}


def run(*arguments, cwd):
    done = subprocess.run(list(map(str, arguments)), cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, (done.stdout + done.stderr)[-4000:]
    return done.stdout + done.stderr


def pins_of(environment):
    return yaml.safe_load((ROOT / "envs" / f"{environment}.yaml").read_text())["dependencies"][-1]["pip"]


def test_the_pins_meet_every_requirement():
    def applying(lines):
        requirements = map(Requirement, lines)
        return [each for each in requirements if not each.marker or each.marker.evaluate()]

    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    pins = applying((ROOT / "envs" / "requirements.txt").read_text().splitlines())
    pinned = {canonicalize_name(pin.name): str(pin.specifier).removeprefix("==") for pin in pins}
    for wanted in applying(chain(project["dependencies"], *project["optional-dependencies"].values())):
        assert wanted.specifier.contains(pinned[canonicalize_name(wanted.name)]), wanted


@pytest.mark.parametrize(
    ("environment", "scripts"),
    [
        ("core", ["[!tf]*", "find_*", "track_calls"]),
        ("neural", ["train_*", "finish_pitchnet", "track_calls"]),
        ("weka", ["rank_features"]),
    ],
)
def test_a_conda_environment_pins_what_its_scripts_import(environment, scripts):
    pins = {line.partition(" ;")[0] for line in (ROOT / "envs" / "requirements.txt").read_text().splitlines()}
    assert set(pins_of(environment)) <= pins

    paths = [path for pattern in scripts for path in (ROOT / "scripts").glob(f"{pattern}.py")]
    distributions = packages_distributions()
    imported = {canonicalize_name(name) for module in imported_by(paths) for name in distributions.get(module, ())}
    # Core jobs reach these only through imports inside functions that they do not call.
    elsewhere = NOT_IN_CORE if environment == "core" else set()
    provided = {"biopitch", "pydantic-core", "snakemake"} | {pin.partition("==")[0] for pin in pins_of(environment)}
    assert imported - provided - elsewhere == set()


@pytest.mark.filterwarnings("ignore")
def test_a_wheel_and_a_git_url_both_work(tmp_path):
    require(os.environ.get("BIOPITCH_TEST_INSTALL"), "BIOPITCH_TEST_INSTALL=1, since it downloads the dependencies")
    uv, env, empty = (sys.executable, "-m", "uv"), tmp_path / "my env", tmp_path / "field work"
    install, biopitch = (*uv, "pip", "install", "--compile-bytecode", "--python", env), env / "bin" / "biopitch"
    empty.mkdir()
    run(*uv, "build", "--out-dir", tmp_path, ROOT, cwd=tmp_path)
    run(sys.executable, "-m", "venv", "--without-pip", env, cwd=tmp_path)
    run(*install, "--constraints", ROOT / "envs" / "requirements.txt", *tmp_path.glob("*.whl"), cwd=tmp_path)
    installed = {folder.name for folder in env.glob("lib/*/site-packages/*")}
    assert not installed & {"torch", "numba"}
    assert list(env.glob("lib/*/site-packages/biopitch/lab/review/static/index.html"))

    output = run(biopitch, "run", "--cores", 2, cwd=empty)
    assert set(read(empty / "results/demo/f0/scores.csv")["tracker"]) == {"biopitch", "praat"}
    for text in (output, (empty / "results/demo/report.html").read_text()):
        assert "crepe-music is left out" in text
        assert "pip install --no-deps basic-pitch" in text

    run(*install, "--reinstall-package", "biopitch", f"biopitch @ git+{ROOT.as_uri()}", cwd=tmp_path)
    run(biopitch, "example", "field", cwd=empty)
    run(biopitch, "track", "field/recordings", "--selections", "field/tables", "--out", "out", cwd=empty)
    n_boxes = sum(len(table.read_text().splitlines()) - 1 for table in (empty / "field" / "tables").iterdir())
    assert len(read(empty / "out" / "calls.csv")) == n_boxes > 0
    run(
        biopitch, "run", "--cores", 2, "--forcerun", "write_report", "--allowed-rules", "write_report", "all", cwd=empty
    )
