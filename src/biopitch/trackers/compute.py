"""On how many threads the networks run, and where their files lie."""

import os
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache, partial
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import Any

_MOST_THREADS = 4  # the networks are small, and gain little from more


def threads() -> int:
    """The job's threads, which Snakemake gives as ``OMP_NUM_THREADS``; elsewhere up to four."""
    given = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0]
    return int(given) if given else min(_MOST_THREADS, os.cpu_count() or 1)


@cache
def _network_thread(process_id: int) -> ThreadPoolExecutor:
    """The thread on which this process makes and runs its networks. A forked process needs a new one.

    The networks run faster with tiny numbers flushed to zero. onnxruntime switches that on for good in the thread
    that makes the first session, which in the caller's thread would change a notebook's own arithmetic.
    """
    return ThreadPoolExecutor(1, thread_name_prefix=f"onnx-{process_id}")


@dataclass(frozen=True)
class OnnxSession:
    """A network that is ready to run."""

    _session: Any

    def run(self, outputs: list[str] | None, inputs: Mapping[str, Any]) -> list[Any]:
        """The named outputs, or all of them for None."""
        return _network_thread(os.getpid()).submit(self._session.run, outputs, inputs).result()


def onnx_session(path: Path) -> OnnxSession:
    onnxruntime = _import_onnxruntime()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads()
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.add_session_config_entry("session.set_denormal_as_zero", "1")
    make = partial(onnxruntime.InferenceSession, path, options, providers=["CPUExecutionProvider"])
    return OnnxSession(_network_thread(os.getpid()).submit(make).result())


def _import_onnxruntime() -> ModuleType:
    try:
        import onnxruntime
    except ImportError as error:
        if "DLL load failed" not in str(error):  # Windows' words, which do not name the missing library
            raise
        raise ImportError(
            "onnxruntime does not load. On Windows it needs the Microsoft Visual C++ Redistributable: install that,"
            " as with `winget install Microsoft.VCRedist.2015+.x64`, and run this again"
        ) from error
    return onnxruntime


def package_file(package: str, name: str) -> Path:
    """A file inside an installed package, found without importing the package."""
    spec = find_spec(package)
    if spec is None or spec.origin is None:
        raise ModuleNotFoundError(f"No module named {package!r}", name=package)
    return Path(spec.origin).parent / name
