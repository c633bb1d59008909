import os

import pytest
from helpers import ROOT

from biopitch.study import synthetic

os.environ.setdefault("OMP_NUM_THREADS", "1")


@pytest.fixture(scope="session")
def data():
    """The real recordings, which are not part of the project."""
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs the real recordings in {folder}")
    return folder


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    """Synthetic taxa of 12 calls in 4 groups. Tests that edit them work on a copy."""
    folder = tmp_path_factory.mktemp("corpus")
    for name in ("howls", "trills"):
        synthetic.write_calls(folder / name, name, seed=0)
    return folder
