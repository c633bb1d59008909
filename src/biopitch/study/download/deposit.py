"""The F0 paper's deposit, fetched in two steps so that adding a taxon to a study disturbs no other.

Archives that may hold any taxon are fetched once. One that is named after a taxon waits until that taxon is wanted.
"""

from pathlib import Path

from pydantic import BaseModel

from biopitch.core.errors import InputError
from biopitch.io.files import find_files
from biopitch.io.tables import key_of
from biopitch.study.config.f0 import Dryad
from biopitch.study.config.services import Services
from biopitch.study.download.archives import SUFFIXES, audio_folders, find_taxon, unpack
from biopitch.study.download.client import safe_name
from biopitch.study.download.dryad import DepositedFile, download_archives, list_archives

_FOLDERS_IN_A_MESSAGE = 60


class Deposit(BaseModel):
    home: str  # where downloads go
    archives: list[str]  # the names of all
    folders: list[str]  # of audio, in what is unpacked so far
    waiting: list[DepositedFile] = []


def open_deposit(dryad: Dryad, downloads: str, services: Services) -> Deposit:
    home = Path(downloads, "dryad", safe_name(dryad.doi))
    if dryad.archives:
        names = find_files(dryad.archives, SUFFIXES)
        unpacked = unpack([Path(dryad.archives, name) for name in names], home / "unpacked")
        return Deposit(home=str(home), archives=names, folders=audio_folders([Path(dryad.archives), *unpacked]))
    files = list_archives(dryad.doi, services)
    common = download_archives([file for file in files if not file.taxon], home, services)
    return Deposit(
        home=str(home),
        archives=[file.path for file in files],
        folders=audio_folders(unpack(common, home / "unpacked")),
        waiting=[file for file in files if file.taxon],
    )


def fetch_taxon(deposit: Deposit, name: str, services: Services, *, optional: bool) -> str | None:
    """The folder of a taxon's calls; None if it is optional and the deposit lacks it."""
    own = [file for file in deposit.waiting if key_of(file.taxon or "") == key_of(name)]
    archives = download_archives(own, Path(deposit.home), services)
    folders = deposit.folders + audio_folders(unpack(archives, Path(deposit.home, "unpacked")))
    folder = find_taxon(name, folders)
    if not folder and not optional:
        held = ", ".join(sorted({Path(path).name for path in folders})[:_FOLDERS_IN_A_MESSAGE])
        raise InputError(
            f"no folder of audio is named {name}. The deposit's archives are {', '.join(deposit.archives) or 'none'}"
            + (f", and those unpacked hold: {held}" if held else "")
        )
    return folder
