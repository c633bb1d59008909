"""On how many threads the networks run, and where their files lie."""

import os
from importlib.util import find_spec
from pathlib import Path
from typing import Any

_MOST_THREADS = 4  # the networks are small, and gain little from more


def threads() -> int:
    """The job's threads, which Snakemake gives as ``OMP_NUM_THREADS``; elsewhere up to four."""
    given = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0]
    return int(given) if given else min(_MOST_THREADS, os.cpu_count() or 1)


def onnx_session(path: Path) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads()
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.add_session_config_entry("session.set_denormal_as_zero", "1")
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])


def package_file(package: str, name: str) -> Path:
    """A file inside an installed package, found without importing the package."""
    spec = find_spec(package)
    if spec is None or spec.origin is None:
        raise ModuleNotFoundError(f"No module named {package!r}", name=package)
    return Path(spec.origin).parent / name
