"""What can be shown of Best et al. 2025 from its authors' score tables alone."""

from collections.abc import Sequence

import pandas as pd

from biopitch.core.errors import InputError
from biopitch.study.config.f0 import F0
from biopitch.study.f0.published import PAPER_GROUPS
from biopitch.study.f0.summary import NEW_TAXON, differences_table, published_differences
from biopitch.study.figures import style, wording
from biopitch.study.figures.best2025 import (
    DIFFERENCES_CAPTION,
    PerformanceFigures,
    show_settings,
    show_viterbi_gain,
    taxon_looks,
)
from biopitch.study.figures.f0_answer import SUMMARY_CAPTION, Standings
from biopitch.study.figures.gallery import Gallery

_NEED_AUDIO = {
    "Figure 1": "the terms of F0 estimation need the audio and annotation of a call",
    "Figure 2": "F0, duration and modulation rate need the annotations",
    "Figure 3": "salience, SHR and OFR need the audio",
    "Figure 4": "the trackers' estimates on example calls need the audio",
    "Figure 7": "accuracy by salience needs the audio",
}
_PAPERS_REFERENCE = "crepe-consp"  # its Figure 6 sets this tracker against each other one


def _leave_out_all(gallery: Gallery, f0: F0) -> None:
    reason = "none of the published scores could be fetched"
    for title in _NEED_AUDIO:
        gallery.leave_out(title, _NEED_AUDIO[title])
    for name, title in {"fig5": "Figure 5", "fig6": "Figure 6", "fig8": "Figure 8", "thresholds": "Figure S1"}.items():
        gallery.figure(name, title, "", reason)
    for number in (1, 2, 4):
        gallery.table(f"table{number}", f"Table {number}", "", pd.DataFrame(columns=["taxon"]), lack=reason)
    show_settings(gallery, f0.taxa)


def draw(gallery: Gallery, scores: pd.DataFrame, f0: F0, problems: Sequence[str]) -> None:
    """``scores`` is ``f0/published_scores.csv``, and ``problems`` say why any are missing from it."""
    for problem in problems:
        gallery.note(problem)
    if scores.empty:
        _leave_out_all(gallery, f0)
        return
    trackers = scores["tracker"].unique().tolist()
    reference = f0.reference or (_PAPERS_REFERENCE if _PAPERS_REFERENCE in trackers else trackers[0])
    if reference not in trackers:
        raise InputError(f"f0.reference: the published scores are of {wording.listed(trackers)}")
    differences = differences_table(reference, published_differences(scores, reference))
    standings = Standings(scores, differences)
    source = (
        "These are the scores that the authors published; no tracker was run here. They leave out calls on which a "
        "tracker failed (see Table 1), and basic-pitch's are too low on every taxon that was slowed down or sped up."
    )
    gallery.answer([*standings.sentences(), source], SUMMARY_CAPTION, standings.table())
    gallery.table("by_taxon", "Pitch accuracy by taxon", "As published.", standings.by_taxon())
    gallery.note("To draw what is left out, run config/overnight.yaml, which downloads the calls.")
    for title, reason in _NEED_AUDIO.items():
        gallery.leave_out(title, reason)

    counts = scores.pivot(index="taxon", columns="tracker", values="n_calls").loc[standings.taxa, standings.trackers]
    counts.insert(0, "n_calls", counts.max(axis="columns"))
    caption = "The calls, and how many each tracker was scored on. Sample rates and SNR need the audio."
    gallery.table("table1", "Table 1", caption, counts.reset_index())
    groups = {taxon: PAPER_GROUPS.get(taxon, style.NO_GROUP) for taxon in standings.taxa}
    grouping = pd.DataFrame({"group": groups.values(), "taxon": groups.keys()})
    gallery.table("table2", "Table 2", "The groups of taxa, as the paper printed them.", grouping)
    show_settings(gallery, f0.taxa)
    figures = PerformanceFigures(gallery, scores, taxon_looks(groups))
    figures.accuracy()
    figures.voicing(pooled=True)
    show_viterbi_gain(gallery, scores)
    over_taxa = differences[differences["taxon"] == NEW_TAXON]
    gallery.table(None, "Paired differences", DIFFERENCES_CAPTION, over_taxa, folded=True)
