"""What can be shown of Best et al. 2025 from its authors' score tables alone."""

import pandas as pd

from biopitch.core.errors import InputError
from biopitch.study.config.f0 import F0
from biopitch.study.f0.published import PAPER_GROUPS
from biopitch.study.f0.summary import overall_differences
from biopitch.study.figures import style, wording
from biopitch.study.figures.best2025 import (
    DIFFERENCES_CAPTION,
    PerformanceFigures,
    show_settings,
    show_viterbi_gain,
    taxon_looks,
)
from biopitch.study.figures.f0_answer import Standings
from biopitch.study.figures.gallery import Gallery

_NEED_AUDIO = {
    "Figure 1": "the terms of F0 estimation need the audio and annotation of a call",
    "Figure 2": "F0, duration and modulation rate need the annotations",
    "Figure 3": "salience, SHR and OFR need the audio",
    "Figure 4": "the trackers' estimates on example calls need the audio",
    "Figure 7": "accuracy by salience needs the audio",
    "Table 1's sample rates and SNR": "they need the audio",
}


def draw(gallery: Gallery, scores: pd.DataFrame, f0: F0) -> None:
    """``scores`` is ``f0/published_scores.csv``."""
    if scores.empty:
        raise InputError("none of the taxa has published scores; check their names, and services.scores_folder")
    differences = overall_differences(scores)
    standings = Standings(scores, differences)
    source = (
        "These are the scores that the authors published; no tracker was run here. They leave out calls on which a "
        "tracker failed (see Table 1), and basic-pitch's are too low on every taxon that was slowed down or sped up."
    )
    caption = (
        "Pitch accuracy, and below it the means over taxa with 95% intervals. Those of the differences hold together "
        "over all pairs of trackers."
    )
    gallery.answer([*standings.sentences(), source], caption, standings.table())
    if absent := [taxon.name for taxon in f0.taxa if taxon.name not in standings.taxa]:
        gallery.note(f"No published scores were found for {wording.listed(absent)}.")
    gallery.note("To draw what is left out, run config/overnight.yaml, which downloads the calls.")
    for title, reason in _NEED_AUDIO.items():
        gallery.leave_out(title, reason)

    counts = scores.pivot(index="taxon", columns="tracker", values="n_calls").loc[standings.taxa, standings.trackers]
    counts.insert(0, "n_calls", counts.max(axis="columns"))
    gallery.table("table1", "Table 1", "The calls, and how many each tracker was scored on.", counts.reset_index())
    groups = {taxon: PAPER_GROUPS.get(taxon, style.NO_GROUP) for taxon in standings.taxa}
    grouping = pd.DataFrame({"group": groups.values(), "taxon": groups.keys()})
    gallery.table("table2", "Table 2", "The groups of taxa, as the paper printed them.", grouping)
    show_settings(gallery, f0.taxa)
    figures = PerformanceFigures(gallery, scores, taxon_looks(groups))
    figures.accuracy()
    figures.voicing(pooled=True)
    show_viterbi_gain(gallery, scores)
    gallery.table(None, "Paired differences", DIFFERENCES_CAPTION, differences.drop(columns="taxon"), folded=True)
