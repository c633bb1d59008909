"""Score tables and CREPE weights from the repository of Best et al. 2025, at a pinned commit."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from biopitch.core.errors import InputError
from biopitch.io.output import concat
from biopitch.io.tables import key_of, read_table
from biopitch.study.config.services import Services
from biopitch.study.download.client import Client, DownloadError, progress

_REPOSITORY = "mim-team/bioacoustic_F0_estimation/e889c3304894fc663af0af51231949deb37aaed3"
_TRACKERS = {
    "praat": "praat",
    "pyin": "pyin",
    "basic": "basic-pitch",
    "pesto": "pesto-music",
    "pesto_ft": "pesto-bio",
    "tcrepe": "crepe-music",
    "tcrepe_ftoth": "crepe-heterosp",
    "tcrepe_ftsp": "crepe-consp",
}
_SCORES = {
    "n_calls": "count",
    "pitch_accuracy": "Pitch acc",
    "chroma_accuracy": "Chroma acc",
    "recall": "Recall",
    "specificity": "False alarm",
    "vocalisation_recall": "Voc. recall",
    "threshold": "threshold",
}
_WITH_VITERBI = "tcrepe_ftspV"  # crepe-consp again, for Table 4
# Git blob ids, by the name that follows "model_" or "model_only-0_".
WEIGHTS = {
    "all": "aab9bcad69ad29883dd067000a88e3fcca313ec7",
    "La_Palma_chaffinches": "47ae61437cdbf2ab4c9c2c17d1bf2d4cbf101594",
    "Reunion_grey_white_eyes": "dfe1e2bc73c120e2651de1683c7c2c6f150de33c",
    "bottlenose_dolphins": "8e06cc38f973cf67feac6b7e13ebd7933474c90d",
    "canids": "845f0174913bce7dcb6b95975d88378fd81c3b8e",
    "disk-winged_bats": "5149f9cef5f7dd3b99f1f6e3e5db110709478143",
    "dolphins": "4e9d8592c3e9ada16ecd4339b5e1c892e8fb3efb",
    "hummingbirds": "dbdf746c257a3e9273069d815bddc1f5cb3d0847",
    "hyenas": "450b1856286393f466bcf1b6c150f153dd1320df",
    "lions": "8ebf694d1514fef6e07d6cdf41f6e2cfa7250bc1",
    "little_owls": "158aabc5b0ec4fac9c09930579f9829bb014cd3c",
    "long-billed_hermits": "cd06aaf607eb8d1fa67b2006777fc3b3bedcb426",
    "monk_parakeets": "dc15b755d04cb8560763aef6910bd89d15298843",
    "orangutans": "d3d8fa62ee6a02a6ce99844b8b5acb365c8e7025",
    "rodents": "266bcf1468fb8d1b962435490d848d101fb8abb9",
    "spotted_hyenas": "01e40afda567e1bb9a040aa1e4fcca33e513f06f",
}


def read_scores(path: Path, taxon: str) -> pd.DataFrame:
    """One of the authors' tables, in our names."""
    table = read_table(path, "algo", *_SCORES.values())
    theirs = pd.DataFrame(
        {name: table.numbers(key_of(heading)) for name, heading in _SCORES.items()}, table.text("algo")
    )
    scores = theirs.loc[[name for name in _TRACKERS if name in theirs.index]].rename(_TRACKERS)
    scores["specificity"] = 1 - scores["specificity"]  # they give false alarms
    smoothed = theirs["pitch_accuracy"].get(_WITH_VITERBI)
    scores["pitch_accuracy_viterbi"] = pd.Series({"crepe-consp": smoothed}, dtype=float)
    return scores.rename_axis("tracker").reset_index().assign(taxon=taxon)


class PublishedScores(NamedTuple):
    scores: pd.DataFrame
    problems: list[str]
    worth_retrying: bool  # a table that the repository does not have is not


def download_scores(taxa: Sequence[str], folder: Path, services: Services) -> PublishedScores:
    """The published scores of those taxa whose tables can be had."""
    client = Client("GitHub", services.github_raw, services)
    parts, absent, failure = [], [], ""
    for taxon in taxa:
        path = folder / f"{taxon}_scores.csv"
        try:
            if not failure or path.exists():  # a service that is down would cost every taxon its retries
                client.download(f"{_REPOSITORY}/{services.scores_folder}/{path.name}", path)
                parts.append(read_scores(path, taxon))
        except DownloadError as error:
            if error.status == 404:
                absent.append(taxon)
            else:
                failure = str(error)
    scores = concat([pd.DataFrame(columns=["taxon", "tracker", *_SCORES, "pitch_accuracy_viterbi"]), *parts])

    problems = []
    if absent:
        problems.append(f"No published scores were found in services.scores_folder for {', '.join(absent)}.")
    if unfetched := [taxon for taxon in taxa if taxon not in {*absent, *scores["taxon"]}]:
        problems.append(f"The published scores of {', '.join(unfetched)} could not be fetched: {failure}.")
    for problem in problems:
        progress.warning("%s", problem)
    return PublishedScores(scores, problems, worth_retrying=bool(failure))


def download_weights(name: str, path: Path, services: Services) -> None:
    if name not in WEIGHTS:
        raise InputError(f"no published weights are named {name}; choose from {', '.join(WEIGHTS)}")
    file = "model_all.pth" if name == "all" else f"model_only-0_{name}.pth"
    url = f"{_REPOSITORY}/paper_experiments/crepe_weights/{file}"
    Client("GitHub", services.github_raw, services).download(url, path, digest=("git", WEIGHTS[name]))
