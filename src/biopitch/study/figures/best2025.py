"""Everything that the report shows of the F0 study, in order, with captions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from biopitch.analysis.characterise import taxon_group
from biopitch.io.calls import from_row
from biopitch.io.files import read_json
from biopitch.io.output import concat, read_result
from biopitch.study.config.f0 import F0, Taxon
from biopitch.study.download.problems import read_problems
from biopitch.study.f0.distributions import quantiles
from biopitch.study.f0.published import PAPER_CALLS, PAPER_GROUPS, PAPER_SETTINGS, PAPER_VITERBI
from biopitch.study.figures import calls as call_figures
from biopitch.study.figures import f0_notes, style
from biopitch.study.figures import scores as score_figures
from biopitch.study.figures.calls import Example
from biopitch.study.figures.f0_answer import BY_TAXON_CAPTION, SUMMARY_CAPTION, Standings
from biopitch.study.figures.gallery import Drawing, Gallery

_NO_LABELS = "no call has a usable annotation"
_BOXES = "Each point is a taxon's mean over calls. Boxes span the quartiles of the taxa, with a line at the median."
DIFFERENCES_CAPTION = (
    "Pitch accuracy of the reference minus each other tracker's. The intervals of each taxon or question hold together "
    "at 95% (Bonferroni), and p_holm is corrected likewise. The unit is the group, but for a new taxon the taxon."
)


class F0Files(NamedTuple):
    """The study's tables, and the files of its stages."""

    scores: str
    differences: str
    slowdowns: str
    characteristics: str
    problems: str
    call_scores: Mapping[str, str]  # by taxon
    indexes: Mapping[str, str]  # by taxon
    frames: Sequence[str]
    histograms: Sequence[str]
    models: Sequence[str]  # their summaries
    published: Sequence[str]  # one or none
    download_problems: Sequence[str]  # one or none


def taxon_looks(groups: Mapping[str, str]) -> style.Looks:
    """A shape for each taxon, in the colour of its group of Table 2."""
    shapes = style.styles(groups)
    return {taxon: {**shapes[taxon], "color": style.GROUP_COLOURS[group]} for taxon, group in groups.items()}


@dataclass
class PerformanceFigures:
    """The figures that need only a score for each taxon and tracker."""

    gallery: Gallery
    scores: pd.DataFrame
    taxa: style.Looks
    published: pd.DataFrame | None = None  # the authors' scores, to set beside ours

    def _beside_paper(self, *metrics: str) -> pd.DataFrame | None:
        """Each tracker's means over the taxa that both we and the authors scored."""
        if self.published is None:
            return None
        both = self.scores.merge(self.published, on=["taxon", "tracker"], suffixes=("", "_paper"))
        columns = [metric + suffix for metric in metrics for suffix in ("", "_paper")]
        return both.groupby("tracker", sort=False)[columns].mean().reset_index()

    def _boxes(self, **titles: str) -> Drawing | str:
        return score_figures.by_tracker(self.scores, self.taxa, titles) if self.taxa else _NO_LABELS

    def accuracy(self) -> None:
        caption = (
            f"Share of voiced frames within 50 cents of the annotation; chroma accuracy forgives octaves. {_BOXES}"
        )
        drawing = self._boxes(pitch_accuracy="Pitch accuracy", chroma_accuracy="Chroma accuracy")
        self.gallery.figure(
            "fig5", "Figure 5", caption, drawing, self._beside_paper("pitch_accuracy", "chroma_accuracy")
        )
        means = self.scores.groupby("tracker")["pitch_accuracy"].mean()
        if len(means) < 2:
            self.gallery.figure("fig6", "Figure 6", "", "it takes two trackers and annotated calls")
            return
        reference = "crepe-consp" if "crepe-consp" in means else str(means.idxmax())
        caption = f"Pitch accuracy of {reference} against each other tracker's. Above the diagonal, {reference} leads."
        self.gallery.figure("fig6", "Figure 6", caption, score_figures.against(self.scores, reference, self.taxa))

    def voicing(self, *, pooled: bool) -> None:
        caption = (
            f"Voicing detection. Vocalisation recall counts the calls with a third of their frames found. {_BOXES}"
        )
        drawing = self._boxes(recall="Recall", specificity="Specificity", vocalisation_recall="Vocalisation recall")
        beside = self._beside_paper("recall", "specificity", "vocalisation_recall")
        self.gallery.figure("fig8", "Figure 8", caption, drawing, beside)
        frames = (
            "all frames, the scored ones included, as in the paper" if pooled else "other groups than the one scored"
        )
        caption = f"The confidence at which recall equals specificity, fitted on {frames}."
        drawing = self._boxes(threshold="Voicing threshold")
        self.gallery.figure("thresholds", "Figure S1", caption, drawing, self._beside_paper("threshold"))


def _with_printed(table: pd.DataFrame, printed: Mapping[str, Sequence[object]], *names: str) -> pd.DataFrame:
    """Add what the paper printed for the taxa that bear the name of one of its own, if any does."""
    paper = pd.DataFrame.from_dict(dict(printed), orient="index", columns=[f"{name}_paper" for name in names])
    return table.join(paper, on="taxon") if table["taxon"].isin(paper.index).any() else table


def show_settings(gallery: Gallery, taxa: Sequence[Taxon]) -> None:
    table = pd.DataFrame(taxon.model_dump(include={"name", "window_ms", "step", "resample_hz"}) for taxon in taxa)
    table["slowdown"] = [", ".join(f"{factor:g}" for factor in taxon.slowdown) for taxon in taxa]
    table = table.rename(columns={"name": "taxon"})[["taxon", "window_ms", "step", "slowdown", "resample_hz"]]
    caption = "Window, step as a fraction of the window, slow-down, and any sample rate set for Praat and pYIN."
    if "little_owls" in set(table["taxon"]):
        caption += " The paper rounds its windows, and misprints the owls' 128 ms."
    table = _with_printed(table.dropna(axis="columns", how="all"), PAPER_SETTINGS, "window_ms", "step", "slowdown")
    gallery.table("table3", "Table 3", caption, table)


def show_viterbi_gain(gallery: Gallery, scores: pd.DataFrame) -> None:
    consp = scores[scores["tracker"] == "crepe-consp"].set_index("taxon")
    table = pd.DataFrame({"without_viterbi": consp["pitch_accuracy"], "with_viterbi": consp["pitch_accuracy_viterbi"]})
    table["gain"] = (table["with_viterbi"] - table["without_viterbi"]).round(4)
    caption = "Pitch accuracy of crepe-consp with and without Viterbi smoothing."
    table = _with_printed(table.reset_index(), PAPER_VITERBI, "without_viterbi", "with_viterbi")
    gallery.table("table4", "Table 4", caption, table, lack="it needs the tracker crepe-consp")


def _example(files: F0Files, taxon: Taxon, file: str, selection: str) -> Example:
    """One call, with each tracker's frames from the run in which it was scored."""
    this_call = [("file", "==", file), ("selection", "==", selection)]
    shard, row = pd.read_parquet(files.indexes[taxon.name], columns=["shard", "row"], filters=this_call).iloc[0]
    scored = pd.read_parquet(files.call_scores[taxon.name], columns=["run", "tracker"], filters=this_call)
    tracker_of = dict(zip(scored["run"], scored["tracker"], strict=True))
    frames = concat(
        pd.read_parquet(path, filters=[("call", "==", row)]).assign(tracker=tracker_of[path.parent.name])
        for path in map(Path, files.frames)
        if path.parts[-3] == taxon.name and path.parent.name in tracker_of and path.name == Path(shard).name
    )
    call = from_row(pd.read_parquet(shard).iloc[row].to_dict())
    return Example(taxon.name, call, taxon.window_ms / 1000, frames)


def _clearest(measures: pd.DataFrame) -> pd.Series:
    """The call that best shows a fundamental and its overtones: a salient one, with as much sound in either."""
    imbalance = (measures["ofr"].astype(float).fillna(0) - 0.5).abs()
    return measures.loc[[(measures["salience"].astype(float) * (1 - imbalance)).idxmax()]].iloc[0]


def _sum_histograms(paths: Sequence[str]) -> pd.DataFrame:
    total = pd.DataFrame()
    for path in paths:
        stacked = concat([total, pd.read_parquet(path)])
        total = pd.DataFrame(stacked.groupby(["taxon", "quantity", "value"], as_index=False)[["count"]].sum())
    return total


def _grouping(histograms: pd.DataFrame, taxa: list[str]) -> pd.DataFrame:
    """Table 2, with the taxa of one group side by side."""
    rows = []
    for taxon in taxa:
        own = histograms[histograms["taxon"] == taxon]
        salience, ofr = (quantiles(own[own["quantity"] == name], [0.5])[0] for name in ("salience", "ofr"))
        rows.append((taxon_group(salience, ofr), taxon, salience, ofr))
    rows.sort(key=lambda row: list(style.GROUP_COLOURS).index(row[0]))
    return pd.DataFrame(rows, columns=["group", "taxon", "median_salience", "median_ofr"])


def _show_calls(gallery: Gallery, measures: pd.DataFrame, histograms: pd.DataFrame, groups: Mapping[str, str]) -> None:
    table = measures.groupby("taxon", sort=False).agg(
        n_calls=("file", "size"),
        sample_rate_khz=("sample_rate_hz", lambda rates: ", ".join(f"{rate / 1000:g}" for rate in sorted(set(rates)))),
        snr_db_mean=("snr_db", "mean"),
        snr_db_sd=("snr_db", "std"),
        n_without_snr=("snr_db", lambda values: values.isna().sum()),
    )
    caption = (
        "The calls. SNR (equation 1) is a ratio of RMS values, undefined for a call no louder than its background."
    )
    table = _with_printed(table.reset_index(), PAPER_CALLS, "n_calls", "snr_db_mean")
    gallery.table("table1", "Table 1", caption, table, lack=_NO_LABELS)

    def violins(**titles: str) -> Drawing | str:
        return call_figures.distributions(histograms, groups, titles) if groups else _NO_LABELS

    caption = (
        "Annotated F0, call duration, and the slope between annotation points. Bars mark the quartiles. Labels that "
        "were rounded to a spectrogram's bins are first joined where they cross from bin to bin. Slopes of 0 count "
        "in the quartiles, and their share stands at the left."
    )
    drawing = violins(f0_hz="F0 (Hz)", duration_s="Duration (s)", modulation_hz_per_s="Modulation rate (Hz/s)")
    gallery.figure("fig2", "Figure 2", caption, drawing)
    caption = (
        "Salience, subharmonic ratio and overtone-to-fundamental ratio of voiced frames; the last two only where "
        "salience exceeds 0.6. Bars mark the quartiles, and SHR above 1 is drawn at 1. Dashed lines divide the groups "
        "of Table 2."
    )
    gallery.figure("fig3", "Figure 3", caption, violins(salience="Salience", shr="SHR", ofr="OFR"))


def _by_salience(files: F0Files, measures: pd.DataFrame, looks: style.Looks) -> Drawing | str:
    columns = ["file", "selection", "tracker", "pitch_accuracy"]
    sums = concat(
        score_figures.salience_sums(pd.read_parquet(files.call_scores[str(taxon)], columns=columns), own)
        for taxon, own in measures.groupby("taxon")
    )
    return score_figures.by_salience(sums, looks) if len(sums) else _NO_LABELS


def _show_scores(gallery: Gallery, scores: pd.DataFrame, files: F0Files) -> None:
    shown = ["taxon", "tracker", "n_calls", "n_failed", "n_groups", "pitch_accuracy", "pitch_accuracy_ci_low"]
    shown += ["pitch_accuracy_ci_high", "chroma_accuracy", "recall", "specificity", "vocalisation_recall"]
    table = scores[shown].rename(columns=lambda name: name.replace("pitch_accuracy_", ""))
    caption = (
        "Means over calls, with 95% t-intervals over the n_groups groups; none where those are too few to rule "
        "anything out. f0/scores.csv has every interval."
    )
    gallery.table(None, "Scores", caption, table)
    differences = read_result(files.differences).query("n_groups > 0")
    gallery.table(None, "Paired differences", DIFFERENCES_CAPTION, differences, folded=True)
    for path in files.published:
        compared = ["n_calls", "pitch_accuracy", "chroma_accuracy", "recall", "specificity"]
        both = scores.merge(read_result(path), how="left", on=["taxon", "tracker"], suffixes=("", "_published"))
        columns = [name + suffix for name in compared for suffix in ("", "_published")]
        caption = "Our scores beside those that Best et al. published, which leave out calls on which a tracker failed."
        gallery.table("published", "Against the paper", caption, both[["taxon", "tracker", *columns]])


def _show_training(gallery: Gallery, models: pd.DataFrame, taxa: Sequence[str]) -> None:
    if models["history"].map(len).any():
        caption = "Training losses. For CREPE, dashed lines are the held-out training groups that decide when to stop."
        gallery.figure("training", "Training", caption, score_figures.losses(models, style.styles(taxa)))
    caption = "The trained models. Labels outside CREPE's range at the taxon's slow-down are counted and left out."
    gallery.table("models", "Models", caption, models.drop(columns="history"), folded=True)


def draw(gallery: Gallery, files: F0Files, f0: F0, seed: int) -> None:
    taxa = {taxon.name: taxon for taxon in f0.taxa if taxon.name in files.indexes}
    scores, problems = read_result(files.scores), read_result(files.problems)
    measures, runs = read_result(files.characteristics), read_result(files.slowdowns)
    models = pd.DataFrame([read_json(path) for path in files.models])
    for note in f0_notes.caveats(f0, scores, problems, runs, models):
        gallery.note(note)
    for problem in read_problems(files.download_problems):
        gallery.note(problem)
    scores = scores[scores["pitch_accuracy"].notna()]
    if len(scores):
        standings = Standings(scores, read_result(files.differences))
        conditions = " ".join(f0_notes.conditions(f0, scores, runs))
        gallery.answer([*standings.sentences(), conditions], SUMMARY_CAPTION, standings.table(runs))
        gallery.table("by_taxon", "Pitch accuracy by taxon", BY_TAXON_CAPTION, standings.by_taxon())

    def example(call: pd.Series) -> Example:
        return _example(files, taxa[call["taxon"]], call["file"], call["selection"])

    drawable = measures.dropna(subset="salience")
    caption = "The terms of F0 estimation, on one call. Orange points are its annotation."
    drawing = call_figures.terms(example(_clearest(drawable))) if len(drawable) else _NO_LABELS
    gallery.figure("fig1", "Figure 1", caption, drawing)
    histograms = _sum_histograms(files.histograms)
    grouping = _grouping(histograms, scores["taxon"].unique().tolist())
    groups = dict(zip(grouping["taxon"], grouping["group"], strict=True))
    _show_calls(gallery, measures, histograms, groups)
    caption = "Taxa are salient above a median salience of 0.6, and harmonic above a median OFR of 0.3."
    printed_groups = {taxon: [group] for taxon, group in PAPER_GROUPS.items()}
    gallery.table("table2", "Table 2", caption, _with_printed(grouping, printed_groups, "group"), lack=_NO_LABELS)
    show_settings(gallery, list(taxa.values()))

    looks = style.tracker_styles(scores["tracker"].unique())
    drawn = drawable.sample(frac=1, random_state=seed).drop_duplicates("taxon").set_index("taxon", drop=False)
    examples = [example(drawn.loc[[taxon]].iloc[0]) for taxon in groups if taxon in drawn.index]
    caption = "A random call of each taxon, with each tracker's estimates at some of its voiced frames."
    gallery.figure("fig4", "Figure 4", caption, call_figures.predictions(examples, looks) if examples else _NO_LABELS)
    published = read_result(files.published[0]) if files.published else None
    performance = PerformanceFigures(gallery, scores, taxon_looks(groups), published)
    performance.accuracy()
    caption = "Pitch accuracy by a call's mean salience, over all taxa. Bins of fewer than three calls are not drawn."
    gallery.figure("fig7", "Figure 7", caption, _by_salience(files, measures, looks))
    performance.voicing(pooled=f0.threshold == "pooled")
    if (runs.groupby("taxon")["slowdown"].nunique() > 1).any():
        caption = (
            "Pitch accuracy on all of a taxon's calls at each slow-down. The scores elsewhere can lie below these "
            "peaks, since each group gets the slow-down that suits the others. A level line is a tracker that is "
            "given none. Praat is shown at its best floor."
        )
        gallery.figure("slowdowns", "Slow-downs", caption, score_figures.by_slowdown(runs, looks))

    show_viterbi_gain(gallery, scores)
    _show_scores(gallery, scores, files)
    if len(models):
        _show_training(gallery, models, list(taxa))
    gallery.table(None, "Problems", "What was not read, tracked or scored; f0/problems.csv lists it all.", problems)
