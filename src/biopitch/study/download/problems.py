"""What could not be fetched or read. The report goes on without it, says why, and the next run tries again."""

from collections.abc import Iterable
from pathlib import Path

from biopitch.io.files import StrPath, read_json


def read_problems(paths: Iterable[StrPath]) -> list[str]:
    """The sentences under ``problems`` in these JSON files."""
    return [problem for path in paths for problem in read_json(path)["problems"]]


def forget_if_incomplete(receipts: Iterable[StrPath]) -> None:
    """Delete the receipt of each download that failed in part, which makes Snakemake run it again."""
    for receipt in map(Path, receipts):
        if receipt.exists() and read_json(receipt)["worth_retrying"]:
            receipt.unlink()
