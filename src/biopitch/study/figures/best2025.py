"""Everything that the report shows of the F0 study, in order, with captions."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from biopitch.analysis.characterise import taxon_group
from biopitch.io.calls import from_row
from biopitch.io.files import read_json
from biopitch.io.output import concat, read_result
from biopitch.study.f0.distributions import quantiles
from biopitch.study.figures import calls as call_figures
from biopitch.study.figures import scores as score_figures
from biopitch.study.figures import style
from biopitch.study.figures.calls import Example
from biopitch.study.figures.gallery import Gallery

Files = Mapping[str, Any]
_NO_LABELS = "no call has a usable annotation"
_BOXES = "Each point is a taxon's mean over calls. Boxes span the quartiles of the taxa, with a line at the median."


def _examples(files: Files, settings: Mapping[str, Any], chosen: pd.DataFrame) -> list[Example]:
    """The chosen rows of characteristics.csv, with every tracker's frames."""
    examples, indexes = [], dict(zip(settings["taxa"], files["indexes"], strict=True))
    for taxon, file, selection in chosen[["taxon", "file", "selection"]].itertuples(index=False):
        index = pd.read_parquet(indexes[taxon], columns=["file", "selection", "shard", "row"])
        shard, row = index[(index["file"] == file) & (index["selection"] == selection)].iloc[0, 2:]
        own = [p for p in map(Path, files["frames"]) if p.parts[-3] == taxon and p.name == Path(shard).name]
        frames = concat(pd.read_parquet(p, filters=[("call", "==", row)]).assign(tracker=p.parent.name) for p in own)
        call = from_row(pd.read_parquet(shard).iloc[row].to_dict())
        examples.append(Example(taxon, call, settings["taxa"][taxon]["window_ms"] / 1000, frames))
    return examples


def _clearest(measures: pd.DataFrame) -> pd.DataFrame:
    """The call that best shows a fundamental and its overtones."""
    merit = measures["salience"].astype(float) * (1 - (measures["ofr"].astype(float).fillna(0) - 0.5).abs())
    return measures.loc[merit.nlargest(1).index]


def _histograms(paths: list[str]) -> pd.DataFrame:
    keys, total = ["taxon", "quantity", "value"], pd.DataFrame()
    for path in paths:
        total = concat([total, pd.read_parquet(path)]).groupby(keys, as_index=False)["count"].sum()
    return total


def _grouping(histograms: pd.DataFrame, taxa: list[str]) -> pd.DataFrame:
    rows = []
    for taxon in taxa:
        own = histograms[histograms["taxon"] == taxon]
        salience, ofr = (quantiles(own[own["quantity"] == name], [0.5])[0] for name in ("salience", "ofr"))
        rows.append((taxon_group(salience, ofr), taxon, salience, ofr))
    rows.sort(key=lambda row: list(style.GROUP_COLOURS).index(row[0]))
    return pd.DataFrame(rows, columns=["group", "taxon", "median_salience", "median_ofr"])


def _caveats(gallery: Gallery, scores: pd.DataFrame, problems: pd.DataFrame, models: pd.DataFrame) -> None:
    taxa = scores.drop_duplicates("taxon").set_index("taxon")
    listed = taxa.index.isin(problems["taxon"])
    notes = {
        "Absent, since the deposit does not hold them (name a folder under `folders` to include them): {}.": (
            taxa.index[(taxa["n_calls"] == 0) & ~listed]
        ),
        "Not scored, for lack of usable annotations: {}.": taxa.index[(taxa["n_calls"] == 0) & listed],
        "Calls without a group count as independent recordings, so the intervals are optimistic for: {}.": (
            taxa.index[taxa["n_ungrouped"] > 0]
        ),
        "With one group there is no interval and no other group to fit a voicing threshold on: {}.": (
            taxa.index[taxa["n_groups"] == 1]
        ),
        "These trackers failed on some calls, which score 0: {}.": scores.loc[
            scores["n_failed"] > 0, "tracker"
        ].unique(),
        "Some recordings or annotations could not be read; see Problems: {}.": taxa.index[taxa["n_unreadable"] > 0],
    }
    if "collapsed" in models:
        collapsed = models.loc[models["collapsed"].eq(True), "taxon"]
        notes["pesto-bio collapsed, and follows no pitch, for: {}. Its scores there measure that failure."] = collapsed
    for text, names in notes.items():
        if len(names):
            gallery.note(text.format(", ".join(names)))
    if "pesto-bio" in set(scores["tracker"]):
        gallery.note("pesto-bio is scored on the audio that it was trained on, as in the paper. It saw no labels.")


def _corpus(
    gallery: Gallery, measures: pd.DataFrame, histograms: pd.DataFrame, grouping: pd.DataFrame, example: Example | None
) -> None:
    groups = dict(zip(grouping["taxon"], grouping["group"], strict=True))
    gallery.figure(
        "best2025_fig1",
        "Figure 1",
        "The terms of F0 estimation, on one call. Orange points are its annotation.",
        call_figures.terms(example) if example else _NO_LABELS,
    )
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
    gallery.table("best2025_table1", "Table 1", caption, table.reset_index())
    for number, caption, titles in (
        (
            2,
            "Annotated F0, call duration, and the slope between annotation points; slopes of 0 lie off the axis.",
            {"f0_hz": "F0 (Hz)", "duration_s": "Duration (s)", "modulation_hz_per_s": "Modulation rate (Hz/s)"},
        ),
        (
            3,
            "Salience, subharmonic ratio and overtone-to-fundamental ratio of voiced frames; the last two only "
            "where salience exceeds 0.6. SHR above 1 is drawn at 1. Dashed lines divide the groups of Table 2.",
            {"salience": "Salience", "shr": "SHR", "ofr": "OFR"},
        ),
    ):
        drawing = call_figures.distributions(histograms, groups, titles) if groups else _NO_LABELS
        gallery.figure(f"best2025_fig{number}", f"Figure {number}", f"{caption} Bars mark the quartiles.", drawing)
    caption = "Taxa are salient above a median salience of 0.6, and harmonic above a median OFR of 0.3."
    gallery.table("best2025_table2", "Table 2", caption, grouping)


def _performance(
    gallery: Gallery,
    scores: pd.DataFrame,
    sums: pd.DataFrame,
    examples: list[Example],
    taxa: Mapping[str, Any],
    pooled: bool,
) -> None:
    looks = style.tracker_styles(scores["tracker"].unique())
    means = scores.groupby("tracker")["pitch_accuracy"].mean()
    best = "crepe-consp" if "crepe-consp" in looks or not taxa else str(means.idxmax())
    fitted = "all frames, the scored ones included, as in the paper" if pooled else "other groups than the one scored"

    def boxes(**titles: str) -> Any:
        return score_figures.by_tracker(scores, taxa, titles) if taxa else _NO_LABELS

    figures = {
        "fig4": (
            "A random call of each taxon, with each tracker's estimates at some of its voiced frames.",
            call_figures.predictions(examples, looks) if examples else _NO_LABELS,
        ),
        "fig5": (
            f"Share of voiced frames within 50 cents of the annotation; chroma accuracy forgives octaves. {_BOXES}",
            boxes(pitch_accuracy="Pitch accuracy", chroma_accuracy="Chroma accuracy"),
        ),
        "fig6": (
            f"Pitch accuracy of {best} against each other tracker's. Above the diagonal, {best} is ahead.",
            score_figures.against(scores, best, taxa)
            if len(looks) > 1
            else "it takes two trackers and annotated calls",
        ),
        "fig7": (
            "Pitch accuracy by a call's mean salience, over all taxa. Bins of fewer than three calls are not drawn.",
            score_figures.by_salience(sums, looks) if len(sums) else _NO_LABELS,
        ),
        "fig8": (
            f"Voicing detection. Vocalisation recall counts the calls with a third of their frames found. {_BOXES}",
            boxes(recall="Recall", specificity="Specificity", vocalisation_recall="Vocalisation recall"),
        ),
        "thresholds": (
            f"The confidence at which recall equals specificity, fitted on {fitted}.",
            boxes(threshold="Voicing threshold"),
        ),
    }
    for name, (caption, drawing) in figures.items():
        gallery.figure(f"best2025_{name}", name.replace("fig", "Figure ").capitalize(), caption, drawing)


def _score_tables(gallery: Gallery, scores: pd.DataFrame, files: Files) -> None:
    consp = scores[scores["tracker"] == "crepe-consp"].set_index("taxon")
    table = pd.DataFrame({"without_viterbi": consp["pitch_accuracy"], "with_viterbi": consp["pitch_accuracy_viterbi"]})
    caption = "Pitch accuracy of crepe-consp with and without Viterbi smoothing."
    table = table.assign(gain=table["with_viterbi"] - table["without_viterbi"]).reset_index()
    gallery.table("best2025_table4", "Table 4", caption + ("" if len(table) else " It did not run."), table)
    shown = ["taxon", "tracker", "n_calls", "n_failed", "n_groups", "pitch_accuracy", "pitch_accuracy_ci_low"]
    shown += ["pitch_accuracy_ci_high", "chroma_accuracy", "recall", "specificity", "vocalisation_recall"]
    caption = "Means over calls, with 95% t-intervals over the n_groups groups. f0/scores.csv has every interval."
    gallery.table(
        None, "Scores", caption, scores[shown].rename(columns=lambda name: name.replace("pitch_accuracy_", ""))
    )
    caption = (
        "Pitch accuracy of one tracker minus another's, paired by call. Within a taxon the intervals hold together "
        "at 95% (Bonferroni) and p_holm is corrected likewise. For all taxa, the unit is the taxon."
    )
    gallery.table(
        None, "Paired differences", caption, read_result(files["differences"]).query("n_groups > 0"), folded=True
    )
    for path in files["published"]:
        published = read_result(path).drop(columns="vocalisation_recall")
        both = scores[published.columns].merge(
            published, how="left", on=["taxon", "tracker"], suffixes=("", "_published")
        )
        columns = [name + suffix for name in published.columns[2:] for suffix in ("", "_published")]
        caption = "Our scores beside those that Best et al. published, which leave out calls on which a tracker failed."
        gallery.table("best2025_published", "Against the paper", caption, both[["taxon", "tracker", *columns]])


def draw(gallery: Gallery, files: Files, settings: Mapping[str, Any]) -> None:
    scores, problems, measures = (read_result(files[name]) for name in ("scores", "problems", "characteristics"))
    models = [read_json(path) for path in files["models"]]
    facts = pd.DataFrame(models).drop(columns="history", errors="ignore")
    _caveats(gallery, scores, problems, facts)
    scores = scores[scores["pitch_accuracy"].notna()]
    histograms, drawable = _histograms(files["histograms"]), measures.dropna(subset="salience")
    drawn = drawable.sample(frac=1, random_state=settings["seed"]).drop_duplicates("taxon")
    examples, clearest = (_examples(files, settings, chosen) for chosen in (drawn, _clearest(drawable)))
    grouping = _grouping(histograms, scores["taxon"].unique().tolist())
    examples.sort(key=lambda example: grouping["taxon"].tolist().index(example.taxon))
    _corpus(gallery, measures, histograms, grouping, clearest[0] if clearest else None)

    table = pd.DataFrame(settings["taxa"]).T.rename_axis("taxon").reset_index()
    caption = (
        "Window, step as a fraction of the window, and slow-down. The biopitch tracker is not given the slow-down."
    )
    gallery.table("best2025_table3", "Table 3", caption, table)
    sums = concat(
        score_figures.salience_sums(
            pd.read_parquet(path, columns=["file", "selection", "tracker", "pitch_accuracy"]), own
        )
        for taxon, path in zip(settings["taxa"], files["call_scores"], strict=True)
        if len(own := measures[measures["taxon"] == taxon])
    )
    # Taxa of one group of Table 2 stand side by side.
    taxa = style.styles(grouping["taxon"])
    for taxon, group in zip(grouping["taxon"], grouping["group"], strict=True):
        taxa[taxon]["color"] = style.GROUP_COLOURS[group]
    _performance(gallery, scores, sums, examples, taxa, settings["pooled"])
    _score_tables(gallery, scores, files)
    if any(model["history"] for model in models):
        caption = "Training losses. For CREPE, dashed lines are the held-out training groups that decide when to stop."
        every_taxon = style.styles(dict.fromkeys([*taxa, *settings["taxa"]]))
        gallery.figure("best2025_training", "Training", caption, score_figures.losses(models, every_taxon))
    if models:
        caption = "The trained models. Labels outside CREPE's range at the taxon's slow-down are counted and left out."
        gallery.table("best2025_models", "Models", caption, facts, folded=True)
    if len(problems):
        gallery.table(None, "Problems", "What was not read, tracked or scored; f0/problems.csv lists it all.", problems)
