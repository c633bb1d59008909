"""figshare's API, version 2."""

from fnmatch import fnmatchcase
from itertools import count
from pathlib import Path

from pydantic import BaseModel

from biopitch.core.errors import InputError
from biopitch.study.config.services import Services
from biopitch.study.download.archives import unpack
from biopitch.study.download.client import Client, safe_name

_PAGE_SIZE = 100


class _File(BaseModel):
    name: str
    size: int | None = None
    download_url: str | None = None
    is_link_only: bool = False  # it lies on another site
    computed_md5: str | None = None
    supplied_md5: str | None = None


def download_article(article: int, folder: Path, services: Services) -> list[Path]:
    """The article's files, and those inside any archives among them."""
    client = Client("figshare", services.figshare, services)
    paths = []
    for page in count(1):
        query = {"page": page, "page_size": _PAGE_SIZE}
        files = client.json(
            list[_File], f"v2/articles/{article}/files", f"the files of article {article}", params=query
        )
        for file in files:
            if file.download_url and not file.is_link_only:
                md5 = file.computed_md5 or file.supplied_md5
                paths.append(folder / safe_name(file.name))
                client.download(file.download_url, paths[-1], size=file.size, digest=("md5", md5) if md5 else None)
        if len(files) < _PAGE_SIZE:
            break
    unpacked = (path for root in unpack(paths, folder / "unpacked") for path in sorted(root.rglob("[!.]*")))
    return paths + [path for path in unpacked if path.is_file()]


def pick(pattern: str, files: list[str]) -> Path:
    """The one file whose name fits a pattern, whatever its case."""
    fitting = [Path(file) for file in files if fnmatchcase(Path(file).name.casefold(), pattern.casefold())]
    if len(fitting) != 1:
        names = ", ".join(Path(file).name for file in files) or "no files"
        raise InputError(f"table.figshare: {pattern} fits {len(fitting)} files, not one. The article has: {names}")
    return fitting[0]
