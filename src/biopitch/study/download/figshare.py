"""figshare's API, version 2."""

from collections.abc import Mapping
from fnmatch import fnmatchcase
from itertools import count
from pathlib import Path
from typing import Any

from biopitch.core.errors import InputError
from biopitch.study.download.archives import unpack
from biopitch.study.download.client import Client, safe_name

_PAGE_SIZE = 100


def download_article(article: int, folder: Path, network: Mapping[str, Any]) -> list[Path]:
    """The article's files, and those inside any archives among them."""
    client, paths = Client("figshare", network["figshare"], network), []
    for page in count(1):
        query = {"page": page, "page_size": _PAGE_SIZE}
        files = client.json(f"v2/articles/{article}/files", f"the files of article {article}", params=query)
        for file in (file for file in files if not file.get("is_link_only")):
            md5 = file.get("computed_md5") or file.get("supplied_md5")
            paths.append(folder / safe_name(file["name"]))
            client.download(file["download_url"], paths[-1], size=file["size"], digest=("md5", md5) if md5 else None)
        if len(files) < _PAGE_SIZE:
            break
    inner = (path for root in unpack(paths, folder / "unpacked") for path in sorted(root.rglob("[!.]*")))
    return paths + [path for path in inner if path.is_file()]


def pick(pattern: str, files: list[str]) -> Path:
    """The one file whose name fits a pattern, whatever its case."""
    fitting = [Path(file) for file in files if fnmatchcase(Path(file).name.casefold(), pattern.casefold())]
    if len(fitting) != 1:
        names = ", ".join(Path(file).name for file in files) or "no files"
        raise InputError(f"table.figshare: {pattern} fits {len(fitting)} files, not one. The article has: {names}")
    return fitting[0]
