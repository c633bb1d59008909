"""A core-only install, outside the checkout."""

import os
import subprocess
import sys

import pytest
from helpers import ROOT, read, require


def run(*arguments, cwd):
    done = subprocess.run(list(map(str, arguments)), cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, (done.stdout + done.stderr)[-4000:]
    return done.stdout + done.stderr


@pytest.mark.filterwarnings("ignore")
def test_a_wheel_and_a_git_url_both_work(tmp_path):
    require(os.environ.get("BIOPITCH_TEST_INSTALL"), "BIOPITCH_TEST_INSTALL=1, since it downloads the dependencies")
    uv, env, empty = (sys.executable, "-m", "uv"), tmp_path / "env", tmp_path / "empty"
    install, biopitch = (*uv, "pip", "install", "--compile-bytecode", "--python", env), env / "bin" / "biopitch"
    empty.mkdir()
    run(*uv, "build", "--out-dir", tmp_path, ROOT, cwd=tmp_path)
    run(sys.executable, "-m", "venv", "--without-pip", env, cwd=tmp_path)
    run(*install, "--constraints", ROOT / "envs" / "requirements.txt", *tmp_path.glob("*.whl"), cwd=tmp_path)
    assert not list(env.glob("lib/*/site-packages/torch"))

    output = run(biopitch, "run", "--cores", 2, cwd=empty)
    assert set(read(empty / "results/demo/f0/scores.csv")["tracker"]) == {"biopitch", "praat", "pyin"}
    for text in (output, (empty / "results/demo/report.html").read_text()):
        assert "crepe-music is left out" in text
        assert "pip install --no-deps basic-pitch" in text

    run(*install, "--reinstall-package", "biopitch", f"biopitch @ git+{ROOT.as_uri()}", cwd=tmp_path)
    run(biopitch, "example", "field", cwd=empty)
    run(biopitch, "track", "field/recordings", "--selections", "field/tables", "--out", "out", cwd=empty)
    assert len(read(empty / "out" / "calls.csv")) == 18
    run(
        biopitch, "run", "--cores", 2, "--forcerun", "write_report", "--allowed-rules", "write_report", "all", cwd=empty
    )
