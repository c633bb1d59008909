"""Everything that the report shows of the FM study, in order, with captions."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from biopitch.analysis.fm.recordings import load
from biopitch.analysis.fm.settings import FEATURES, Analysis
from biopitch.io.output import concat, read_parquets, read_result
from biopitch.study.figures import fm as figures
from biopitch.study.figures.gallery import Drawing, Gallery
from biopitch.study.fm.published import PAPER_AUC, PAPER_COUNTS, PAPER_GAIN, PAPER_TIME

_NO_AUDIO = "no dataset has readable audio"
_NO_SPECIES = "no dataset could be classified"


def _excerpt(
    features: pd.DataFrame, folders: Mapping[str, Any], settings: Mapping[str, Any]
) -> tuple[Drawing | str, ...]:
    """The first chiffchaff, the paper's example, or else the recording of middling FM."""
    usable = features[features["dataset"].isin(folders) & (features["status"] != "failed")]
    if usable.empty:
        return _NO_AUDIO, _NO_AUDIO
    chiffchaffs = usable[usable["species"].str.contains("collybita")]
    row = (
        chiffchaffs.iloc[0] if len(chiffchaffs) else usable.sort_values("fm_med", kind="stable").iloc[len(usable) // 2]
    )
    analysis = Analysis(**settings["analysis"])
    samples, _ = load(Path(folders[row["dataset"]], row["file"]), analysis, settings["time_expansion"][row["dataset"]])
    return figures.excerpt(samples, analysis, features["method"].unique().tolist(), row["file"])


def _counts(features: pd.DataFrame) -> pd.DataFrame:
    recordings = features.drop_duplicates(["dataset", "file"])
    table = pd.crosstab(recordings["species"], recordings["dataset"]).reindex(columns=recordings["dataset"].unique())
    paper = {name: PAPER_COUNTS.get(name.partition("-")[0], (None, None)) for name in table}
    totals = {"Recordings": table.sum(), "Species": (table > 0).sum()}
    if any(count for count, _ in paper.values()):
        for position, title in enumerate(("Recordings in the paper", "Species in the paper")):
            totals[title] = pd.Series({name: counts[position] for name, counts in paper.items()})
    return pd.concat([table, pd.DataFrame(totals).T]).rename_axis(index="species", columns=None).reset_index()


def _times(paths: list[str]) -> pd.DataFrame:
    runs = read_parquets(paths).reindex(columns=["method", "cpu_s", "analysed_s"]).dropna()
    sums = runs.groupby("method", sort=False, as_index=False).sum()
    share = sums["cpu_s"] / sums["analysed_s"]
    return sums[["method"]].assign(time_per_audio_time=share, paper=sums["method"].map(PAPER_TIME))


def _marginal_auc(auc: pd.DataFrame) -> pd.DataFrame:
    scores = ["auc", "auc_hard_labels"]
    table = concat(
        (100 * auc.groupby(["dataset", factor], sort=False)[scores].mean())
        .rename_axis(["dataset", "level"])
        .add_suffix("_percent")
        .reset_index()
        .assign(factor=factor)
        for factor in ("method", "feature_set")
    ).sort_values("dataset", kind="stable")
    table = table[["dataset", "factor", "level", *(f"{score}_percent" for score in scores)]]
    return table.assign(**{f"paper_{name}": table["level"].map(values) for name, values in PAPER_AUC.items()})


def _with_paper_gain(ranking: pd.DataFrame) -> pd.DataFrame:
    pairs = list(zip(ranking["feature"], ranking["method"], strict=True))
    published = {
        f"paper_{name}": [
            gains[method][FEATURES.index(feature)] if method in gains else None for feature, method in pairs
        ]
        for name, gains in PAPER_GAIN.items()
    }
    return ranking.assign(**published)


def draw(gallery: Gallery, files: Mapping[str, Any], folders: Mapping[str, Any], settings: Mapping[str, Any]) -> None:
    features, ranking, auc, species, robustness = (
        read_result(files[name]) for name in ("features", "ranking", "auc", "species", "robustness")
    )
    for path in files["samples"]:
        counts = read_result(path)["status"].value_counts()
        gallery.note(f"Xeno-canto sample {Path(path).parent.name}: {', '.join(f'{n} {s}' for s, n in counts.items())}.")
    anonymous = [
        name for name in auc["dataset"].unique() if not features.loc[features["dataset"] == name, "recordist"].any()
    ]
    if anonymous:
        gallery.note(
            f"No recordists are known, so folds are not grouped and AUC is optimistic, for: {', '.join(anonymous)}."
        )
    caption = "Recordings of each species."
    gallery.table("stowell2014_table1", "Table 1", caption, _counts(features))
    spectrogram, chirps = _excerpt(features, folders, settings)
    gallery.figure(
        "stowell2014_fig1", "Figure 1", "A standard spectrogram, in which FM is visible but not measured.", spectrogram
    )
    caption = (
        "The same excerpt as each method sees it: a line per selected frame or atom, with its frequency and slope."
    )
    gallery.figure("stowell2014_fig2", "Figure 2", caption, chirps)
    caption = (
        "CPU time as a share of the audio's duration, without decoding. The paper's times are from a 2.5 GHz laptop."
    )
    gallery.table("stowell2014_table2", "Table 2", caption, _times(files["timings"]))
    caption = (
        "Each feature after a degradation against its clean value. A feature can correlate well and still be biased."
    )
    drawing = figures.robustness(robustness) if len(robustness) else "no dataset named under fm.robustness is present"
    gallery.figure("stowell2014_fig3", "Figure 3", caption, drawing)
    caption = "Cross-validated species classification by an RBF support vector machine. The dashed line is chance."
    gallery.figure("stowell2014_fig4", "Figure 4", caption, figures.auc(auc) if len(auc) else _NO_SPECIES)
    caption = "Marginal means of Figure 4. The paper's values, from its own datasets, compare with the hard labels."
    gallery.table("stowell2014_table3", "Table 3", caption, _marginal_auc(auc))
    if len(auc):
        caption = "The mean gain in a species' AUC from adding FM to frequency, with a 95% t-interval over species."
        gallery.table(None, "What FM adds", caption, read_result(files["fm_gain"]))
        caption = "The AUC of FM+Freq, beside what the same procedure gives with the species shuffled."
        gallery.table(None, "Chance", caption, auc.dropna(subset="permutation_p").drop(columns="auc_hard_labels"))
        caption = "Repeated-measures ANOVA, with species as the subjects."
        gallery.table(None, "ANOVA", caption, read_result(files["anova"]))
        caption = "Paired t-tests over species, with Bonferroni's correction within each factor."
        gallery.table(None, "Pairwise tests", caption, read_result(files["pairwise"]), folded=True)
    drawing = figures.information_gain(ranking, features["method"].unique().tolist()) if len(ranking) else _NO_SPECIES
    gallery.figure("stowell2014_fig5", "Figure 5", "Information about species in each feature.", drawing)
    caption = "Features ranked by information gain, in bits, beside the paper's values for its three datasets."
    gallery.table("stowell2014_table4", "Table 4", caption, _with_paper_gain(ranking))
    if len(noted := species.dropna(subset="note")):
        gallery.table(None, "Species left out or at a disadvantage", "fm/species.csv lists every species.", noted)
    if len(odd := features[features["status"] != "ok"].drop_duplicates(["dataset", "file", "reason"])):
        caption = (
            "Flagged recordings are used. One that failed for any method is left out of ranking and classification."
        )
        gallery.table(None, "Problems", caption, odd[["dataset", "file", "status", "reason"]])
