"""Dryad's API, version 2."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any
from urllib.parse import quote

from biopitch.study.download.client import Client, DownloadError, safe_name

_CREDENTIALS = ("DRYAD_CLIENT_ID", "DRYAD_CLIENT_SECRET")


def _token(client: Client) -> str:
    identity, secret = (os.environ.get(name, "") for name in _CREDENTIALS)
    if not identity or not secret:
        raise client.error(
            f"downloads need {' and '.join(_CREDENTIALS)} in the environment, from an API account made at "
            "datadryad.org/account. Or download the archives by hand and name their folder as f0.dryad.archives"
        )
    client.secrets += [identity, secret]
    form = {"client_id": identity, "client_secret": secret, "grant_type": "client_credentials"}
    token: str = client.json("oauth/token", "a token", method="POST", data=form, allow_redirects=False)["access_token"]
    client.secrets.append(token)
    return token


def _files(client: Client, doi: str) -> Iterator[dict[str, Any]]:
    """The latest version's files. Listings need no token, and an expired one would spoil them."""
    dataset = client.json(f"api/v2/datasets/{quote('doi:' + doi.removeprefix('doi:'), safe='')}", f"the dataset {doi}")
    link = dataset["_links"]["stash:version"]["href"] + "/files?per_page=100"
    while link:
        page = client.json(link, "the list of files")
        yield from (file for file in page["_embedded"]["stash:files"] if file.get("status") != "deleted")
        link = page["_links"].get("next", {}).get("href")


def download_dataset(doi: str, folder: Path, network: Mapping[str, Any]) -> list[Path]:
    client = Client("Dryad", network["dryad"], network, credentials=" and ".join(_CREDENTIALS))
    token, paths = _token(client), []
    for file in list(_files(client, doi)):
        link, path = file["_links"]["stash:download"]["href"], folder / safe_name(file["path"])
        digest = (file["digestType"], file["digest"]) if file.get("digest") else None
        for renewed in (False, True):
            try:
                headers = {"Authorization": f"Bearer {token}"} if client.is_own(link) else {}
                client.download(link, path, size=file.get("size"), digest=digest, headers=headers)
                break
            except DownloadError as error:
                if error.status != 401 or renewed:
                    raise
                token = _token(client)
        paths.append(path)
    return paths
