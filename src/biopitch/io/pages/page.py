"""Render pages. Everything from users is escaped, and nothing is fetched from elsewhere."""

import base64
import platform
from collections.abc import Iterable
from importlib import metadata
from pathlib import Path

import jinja2

from biopitch.core.version import __version__


def data_uri(content: bytes, kind: str) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"


def render(template: str, **values: object) -> str:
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
