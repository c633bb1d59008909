"""Render pages. Everything from users is escaped, and nothing is fetched from elsewhere."""

import base64
import platform
from collections.abc import Iterable, Mapping, Sequence
from importlib import metadata
from pathlib import Path
from typing import Any

import jinja2
import yaml

from biopitch.core.version import __version__

_PACKAGES = (
    "snakemake numpy scipy pandas soundfile soxr onnxruntime librosa praat-parselmouth mir_eval scikit-learn "
    "statsmodels matplotlib torch torchcrepe pesto-pitch swift-f0 basic-pitch python-weka-wrapper3"
)


def data_uri(content: bytes, kind: str) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"


def render(template: str, **values: Any) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    environment.filters["png"] = lambda path: data_uri(Path(path).read_bytes(), "image/png")
    return environment.get_template(template).render(**values)


def versions(packages: Iterable[str]) -> dict[str, str]:
    """Of biopitch, Python, and those of the packages that are installed."""
    found = {name: package.version for name in packages for package in metadata.distributions(name=name)}
    return {"biopitch": __version__, "Python": platform.python_version(), **found}


def study_report(study: Mapping[str, Any], notices: Sequence[str], galleries: Sequence[Mapping[str, Any]]) -> str:
    return render(
        "report.html",
        title=f"biopitch study: {study['name']}",
        notices=notices,
        galleries=galleries,
        versions=versions(_PACKAGES.split()),
        settings=yaml.safe_dump(dict(study), sort_keys=False, default_flow_style=None, width=110, allow_unicode=True),
    )
