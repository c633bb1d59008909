"""CPU time of the demo here, as a share of another checkout's, in one run: python benchmarks/demo.py OTHER_CHECKOUT

Add a config's path to time that study instead; paths in it then count from the present folder. The trackers of the
paper extra must be installed. Compiling librosa, which an install does once, is timed apart.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from unittest.mock import patch

from checkouts import THIS_CHECKOUT
from runs import biopitch

other, config = Path(sys.argv[1]).resolve(), sys.argv[2:]


def study_cpu_s(checkout: Path) -> float:
    """The study from nothing, in a folder beside the present one, so that a config's relative paths hold."""
    folder = Path(tempfile.mkdtemp(dir=Path.cwd().parent if config else None))
    options = ["--configfile", str(Path(config[0]).resolve())] if config else []
    try:
        with patch.dict(os.environ, PYTHONPATH=str(checkout / "src")):
            return biopitch(folder, "run", "--cores", "1", *options).cpu_s
    finally:
        shutil.rmtree(folder)


def pyin_import_cpu_s() -> float:
    before = os.times()
    environment = os.environ | {"PYTHONPATH": str(THIS_CHECKOUT / "src")}
    subprocess.run([sys.executable, "-c", "import biopitch.trackers.pyin"], env=environment, check=True)
    after = os.times()
    return after.children_user + after.children_system - before.children_user - before.children_system


os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or every job would compile the library afresh
with tempfile.TemporaryDirectory() as empty_cache:
    os.environ["NUMBA_CACHE_DIR"] = empty_cache
    compiling_s = pyin_import_cpu_s()
    ours_s, theirs_s = study_cpu_s(THIS_CHECKOUT), study_cpu_s(other)
print(f"{ours_s:.0f} CPU s against {theirs_s:.0f}: {ours_s / theirs_s:.2f}")
print(f"With the {compiling_s:.0f} s of compiling librosa: {(ours_s + compiling_s) / theirs_s:.2f}")
