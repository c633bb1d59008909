"""``DIR/.biopitch/catalogue.sqlite``: named JSON documents, which change together or not at all.

Only the process that holds the folder's lock writes it, and a cluster's jobs never open it. With SQLite's default
journal, that is safe on a shared file system.
"""

import json
import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from biopitch.core.errors import InputError
from biopitch.io.files import WORK_FOLDER

CATALOGUE = f"{WORK_FOLDER}/catalogue.sqlite"
_WAIT_S = 60  # for another process's transaction, which takes seconds at most
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)  # the last, for a garbled schema


class DamagedFolderError(InputError):
    """Part of what an output folder remembers is lost. ``--replace`` builds it anew."""

    def __init__(self, what_is_wrong: str) -> None:
        super().__init__(
            f"{what_is_wrong}. Run the command that filled the folder again, with --replace. It reuses what is whole, "
            "applies the verdicts in corrections.jsonl, and keeps any table that it cannot vouch for in set-aside/."
        )


@contextmanager
def _connected(folder: Path) -> Iterator[sqlite3.Connection]:
    path = folder / CATALOGUE
    try:
        with closing(sqlite3.connect(path, timeout=_WAIT_S)) as database:
            yield database
    except (zlib.error, TypeError, UnicodeDecodeError):
        raise DamagedFolderError(f"{path} is damaged") from None
    except sqlite3.DatabaseError as error:
        if getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) in _DAMAGE:
            raise DamagedFolderError(f"{path} is damaged") from None
        raise OSError(f"{path}: {error}") from error  # such as a full disk


def read_documents(folder: Path, *names: str) -> dict[str, Any]:
    """Those of these documents that the folder has, all as one transaction left them."""
    if not (folder / CATALOGUE).exists():
        return {}
    with _connected(folder) as database:
        if not database.execute("SELECT name FROM sqlite_master").fetchall():
            return {}
        query = f"SELECT name, content FROM documents WHERE name IN ({', '.join('?' * len(names))})"
        return {name: json.loads(zlib.decompress(content)) for name, content in database.execute(query, names)}


def require_whole(folder: Path) -> None:
    """Read every part of the catalogue, where a run reads only those that it needs."""
    if not (folder / CATALOGUE).exists():
        return
    with _connected(folder) as database:
        if database.execute("PRAGMA integrity_check").fetchall() != [("ok",)]:
            raise DamagedFolderError(f"{folder / CATALOGUE} is damaged")
        for (content,) in database.execute("SELECT content FROM documents"):
            zlib.decompress(content)


def write_documents(folder: Path, **documents: Any) -> None:
    """Return only once they are on disk. SQLite has no checksums of its own; zlib's stand in."""
    rows = [(name, zlib.compress(json.dumps(content).encode(), level=1)) for name, content in documents.items()]
    (folder / CATALOGUE).parent.mkdir(parents=True, exist_ok=True)
    with _connected(folder) as database, database:
        database.execute("BEGIN IMMEDIATE")
        database.execute("CREATE TABLE IF NOT EXISTS documents (name TEXT PRIMARY KEY, content BLOB NOT NULL)")
        database.executemany("INSERT OR REPLACE INTO documents VALUES (?, ?)", rows)
