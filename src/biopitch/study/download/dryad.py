"""Dryad's API, version 2."""

import os
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import quote

from pydantic import AliasPath, BaseModel, Field

from biopitch.io.tables import key_of
from biopitch.study.config.services import Services
from biopitch.study.download.archives import archive_stem, may_hold_calls
from biopitch.study.download.client import Client, DownloadError, safe_name
from biopitch.study.f0.published import PAPER_GROUPS

_CREDENTIALS = ("DRYAD_CLIENT_ID", "DRYAD_CLIENT_SECRET")
_BY_HAND = "download the archives by hand and name their folder as f0.dryad.archives"


class _Token(BaseModel):
    access_token: str


class _Dataset(BaseModel):
    """A dataset that is private, embargoed or withdrawn has a message in place of a version."""

    version: str | None = Field(None, validation_alias=AliasPath("_links", "stash:version", "href"))
    message: str = ""


class DepositedFile(BaseModel, populate_by_name=True):
    path: str
    size: int | None = None
    status: str = ""
    digest: str | None = None
    digest_type: str = Field("sha-256", validation_alias="digestType")
    link: str | None = Field(None, validation_alias=AliasPath("_links", "stash:download", "href"))

    @property
    def taxon(self) -> str | None:
        """The paper's taxon that it is named after, and so the only one that needs it."""
        name = key_of(archive_stem(self.path))
        return next((taxon for taxon in PAPER_GROUPS if key_of(taxon) == name), None)


class _Page(BaseModel):
    files: list[DepositedFile] = Field(validation_alias=AliasPath("_embedded", "stash:files"))
    next_page: str | None = Field(None, validation_alias=AliasPath("_links", "next", "href"))


def _client(services: Services) -> Client:
    """A client, once it is plain that downloads can follow."""
    client = Client("Dryad", services.dryad, services, credentials=" and ".join(_CREDENTIALS))
    client.secrets += [os.environ.get(name, "") for name in _CREDENTIALS]
    if not all(client.secrets):
        raise client.error(
            f"downloads need {' and '.join(_CREDENTIALS)} in the environment, from an API account made at "
            f"datadryad.org/account. Or {_BY_HAND}"
        )
    return client


def _new_token(client: Client) -> str:
    identity, secret = (os.environ[name] for name in _CREDENTIALS)
    form = {"client_id": identity, "client_secret": secret, "grant_type": "client_credentials"}
    reply = client.json(_Token, "oauth/token", "a token", method="POST", data=form, allow_redirects=False)
    client.secrets.append(reply.access_token)
    return reply.access_token


def list_archives(doi: str, services: Services) -> list[DepositedFile]:
    """The latest version's archives that may hold calls. Listings need no token, and an expired one spoils them."""
    client = _client(services)
    identifier = quote("doi:" + doi.removeprefix("doi:"), safe="")
    dataset = client.json(_Dataset, f"api/v2/datasets/{identifier}", f"the dataset {doi}")
    if not dataset.version:
        said = f" It said: {dataset.message}" if dataset.message else ""
        raise client.error(f"the dataset {doi} cannot be viewed; check f0.dryad.doi, or {_BY_HAND}.{said}")
    files: list[DepositedFile] = []
    link: str | None = f"{dataset.version}/files?per_page=100"
    while link:
        page = client.json(_Page, link, "the list of files")
        files += [file for file in page.files if file.status != "deleted"]
        link = page.next_page
    archives = [file for file in files if may_hold_calls(file.path)]
    if not archives:
        names = ", ".join(file.path for file in files) or "no files"
        raise client.error(f"the dataset {doi} has no zip or tar archive; {_BY_HAND}, unpacked. It has: {names}")
    return archives


def download_archives(files: Iterable[DepositedFile], folder: Path, services: Services) -> list[Path]:
    """Fetch those of the files that are not in the folder yet. Returns the paths of all."""
    paths = []
    for file in files:
        paths.append(folder / safe_name(file.path))
        _download(_client(services), file, paths[-1])
    return paths


def _download(client: Client, file: DepositedFile, path: Path) -> None:
    if not file.link:
        raise client.error(f"{file.path} is listed without a link to download it; {_BY_HAND}")
    digest = (file.digest_type, file.digest) if file.digest else None
    for is_last_try in (False, True):  # a token may expire during a long pause for the rate limit
        headers = {"Authorization": f"Bearer {_new_token(client)}"} if client.is_own(file.link) else {}
        try:
            return client.download(file.link, path, size=file.size, digest=digest, headers=headers)
        except DownloadError as error:
            if error.status != 401 or is_last_try:
                raise
