"""The source files that a script depends on, so that editing one reruns the right rules."""

import ast
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1]
# An installed wheel carries the workflow inside the package; a checkout has it at the root.
PIPELINE = PACKAGE / "pipeline" if (PACKAGE / "pipeline" / "Snakefile").exists() else PACKAGE.parents[1]

# What a module loads by other means than an import statement.
_ALSO_LOADS = {
    "pitchnet/scales.py": "trackers/pitchnet/weights.onnx",
    "fm/analysis.py": "analysis/fm/??.py",
    "pages/page.py": "io/pages/*.html",
}


def _module_file(name: str) -> Path:
    return PACKAGE.joinpath(*name.split(".")[1:]).with_suffix(".py")


@cache
def _imports(file: Path) -> list[Path]:
    def names() -> Iterator[str]:
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.ImportFrom) and (module := node.module or "").partition(".")[0] == "biopitch":
                yield from (module, *(f"{module}.{alias.name}" for alias in node.names))

    if file.suffix != ".py":
        return []
    found = [path for name in names() if "." in name and (path := _module_file(name)).is_file()]
    pattern = _ALSO_LOADS.get(f"{file.parent.name}/{file.name}")
    return found + (list(PACKAGE.glob(pattern)) if pattern else [])


@cache
def library(script: str, *modules: str) -> list[str]:
    """Everything that ``scripts/SCRIPT.py`` imports from the library, and the named modules with their imports."""
    pending = [PIPELINE / "scripts" / f"{script}.py", *(_module_file(f"biopitch.{name}") for name in modules)]
    found: set[Path] = set()
    while pending:
        if (file := pending.pop()) not in found:
            found.add(file)
            pending += _imports(file)
    return sorted(map(str, found))


def find_profile(name: str) -> str:
    """A folder of the user's, else one of ours, else a name for Snakemake to look up."""
    places = (Path(name), PIPELINE / name, PIPELINE / "profiles" / name)
    return next((str(place.absolute()) for place in places if place.is_dir()), name)


def snakemake_command(*options: str) -> list[str]:
    return [sys.executable, "-m", "snakemake", f"--snakefile={PIPELINE / 'Snakefile'}", *options]
