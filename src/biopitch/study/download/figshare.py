"""figshare's API, version 2."""

from itertools import count
from pathlib import Path

from pydantic import BaseModel

from biopitch.core.errors import InputError
from biopitch.study.config.services import Services
from biopitch.study.download.archives import unpack
from biopitch.study.download.client import Client, DownloadError, safe_name

_PAGE_SIZE = 100


class _File(BaseModel):
    name: str
    size: int | None = None
    download_url: str | None = None
    is_link_only: bool = False  # it lies on another site
    computed_md5: str | None = None
    supplied_md5: str | None = None


class Article(BaseModel):
    """What was fetched of an article."""

    files: list[str] = []  # with those inside any archives among them
    problems: list[str] = []
    worth_retrying: bool = False


def _listing(client: Client, article: int) -> list[_File]:
    files: list[_File] = []
    for page in count(1):
        query = {"page": page, "page_size": _PAGE_SIZE}
        about = f"the files of article {article}"
        on_page = client.json(list[_File], f"v2/articles/{article}/files", about, params=query)
        files += on_page
        if len(on_page) < _PAGE_SIZE:
            break
    return files


def download_article(article: int, folder: Path, services: Services) -> Article:
    """Every file in the article's listing that can be had, and why the others cannot."""
    client = Client("figshare", services.figshare, services)
    try:
        listed = _listing(client, article)
    except DownloadError as error:
        return Article(problems=[str(error)], worth_retrying=True)
    files, problems, worth_retrying = [], [], False
    for file in listed:
        if not file.download_url or file.is_link_only:
            problems.append(f"{file.name} is only a link to another site")
            continue
        path, md5 = folder / safe_name(file.name), file.computed_md5 or file.supplied_md5
        try:
            client.download(file.download_url, path, size=file.size, digest=("md5", md5) if md5 else None)
            unpacked = [inner for root in unpack([path], folder / "unpacked") for inner in sorted(root.rglob("[!.]*"))]
            files += [str(found) for found in [path, *unpacked] if found.is_file()]
        except DownloadError as error:
            problems.append(f"{file.name} could not be fetched ({error})")
            worth_retrying = True
        except InputError as error:
            problems.append(str(error))
    return Article(files=files, problems=problems, worth_retrying=worth_retrying)
