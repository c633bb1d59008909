"""Everything that the report shows of the FM study, in order, with captions."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from biopitch.analysis.fm.recordings import load
from biopitch.analysis.fm.settings import FEATURES, Analysis
from biopitch.io.output import concat, read_parquets, read_result
from biopitch.study.download.xeno_canto import TO_RETRY, count_statuses
from biopitch.study.figures import fm as figures
from biopitch.study.figures import fm_answer
from biopitch.study.figures.gallery import Drawing, Gallery
from biopitch.study.figures.style import label
from biopitch.study.fm.published import PAPER_AUC, PAPER_COUNTS, PAPER_GAIN, PAPER_TIME, paper_dataset

_NO_AUDIO = "it needs a dataset with readable audio"
_NO_SPECIES = "no dataset could be classified"
_SHOWN_SCORES = ["auc", "auc_paper_protocol"]


class FmFiles(NamedTuple):
    """The study's tables, and the files of its stages."""

    features: str
    ranking: str
    auc: str
    species_auc: str
    species: str
    anova: str
    pairwise: str
    fm_gain: str
    robustness: str
    timings: Sequence[str]  # features of the datasets that have audio
    samples: Sequence[str]  # of Xeno-canto
    readings: Sequence[str]  # notes on the ready tables


class Songs(NamedTuple):
    """A dataset's audio."""

    folder: str
    time_expansion: float | None


def _excerpt(features: pd.DataFrame, songs: Mapping[str, Songs], analysis: Analysis) -> tuple[Drawing | str, ...]:
    """The first chiffchaff, the paper's example, or else the recording of middling FM."""
    usable = features[features["dataset"].isin(songs) & (features["status"] != "failed")]
    if usable.empty:
        return _NO_AUDIO, _NO_AUDIO
    chiffchaffs = usable[usable["species"].str.contains("collybita")]
    middling = usable.sort_values("fm_med", kind="stable").iloc[len(usable) // 2]
    row = chiffchaffs.iloc[0] if len(chiffchaffs) else middling
    folder, time_expansion = songs[row["dataset"]]
    samples, _ = load(Path(folder, row["file"]), analysis, time_expansion)
    return figures.excerpt(samples, analysis, features["method"].unique().tolist(), row["file"])


def _counts(features: pd.DataFrame) -> pd.DataFrame:
    recordings = features.drop_duplicates(["dataset", "file"])
    species = recordings["species"].map(label)  # a folder's name has _ where a manifest has a space
    table = pd.crosstab(species, recordings["dataset"]).reindex(columns=recordings["dataset"].unique())
    totals = {"Recordings": table.sum(), "Species": (table > 0).sum()}
    if printed := {name: PAPER_COUNTS[key] for name in table if (key := paper_dataset(str(name)))}:
        totals["Recordings in the paper"] = pd.Series({name: n for name, (n, _) in printed.items()})
        totals["Species in the paper"] = pd.Series({name: n for name, (_, n) in printed.items()})
    return pd.concat([pd.DataFrame(totals).T, table]).rename_axis(index="species", columns=None).reset_index()


def _times(paths: Sequence[str]) -> pd.DataFrame:
    runs = read_parquets(paths).reindex(columns=["method", "cpu_s", "analysed_s"]).dropna()
    sums = runs.groupby("method", sort=False, as_index=False).sum()
    share = sums["cpu_s"] / sums["analysed_s"]
    return sums[["method"]].assign(time_per_audio_time=share, paper=sums["method"].map(PAPER_TIME))


def _marginal_auc(auc: pd.DataFrame) -> pd.DataFrame:
    scores = [*_SHOWN_SCORES, "auc_hard_labels"]
    margins = []
    for factor in ("method", "feature_set"):
        percent = 100 * auc.groupby(["dataset", factor], sort=False)[scores].mean()
        margins.append(percent.rename_axis(["dataset", "level"]).reset_index().assign(factor=factor))
    table = concat(margins).sort_values("dataset", kind="stable")[["dataset", "factor", "level", *scores]]
    table = table.rename(columns={score: f"{score}_percent" for score in scores})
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


def _note_samples(gallery: Gallery, paths: Sequence[str]) -> None:
    for path in map(Path, paths):
        sample = read_result(path)
        note = f"Xeno-canto sample {path.parent.name}: {count_statuses(sample)}."
        if sample["status"].isin(TO_RETRY).any():
            note += f" {path.as_posix()} names them. To try them again, rerun with --forcerun download_xeno_canto."
        gallery.note(note)


def _answer(gallery: Gallery, files: FmFiles, auc: pd.DataFrame, ungrouped: list[str]) -> None:
    gains = read_result(files.fm_gain).query("score == 'auc'")
    sentences = [
        fm_answer.sentence(str(dataset), own, gains[gains["dataset"] == dataset])
        for dataset, own in read_result(files.species_auc).groupby("dataset", sort=False)
    ]
    if ungrouped:
        sentences.append(f"Folds are not grouped by recordist, so AUC is optimistic, for: {', '.join(ungrouped)}.")
    gallery.answer(sentences, fm_answer.CAPTION, fm_answer.table(auc, gains))


def _show_tests(gallery: Gallery, files: FmFiles, auc: pd.DataFrame) -> None:
    def shown(path: str) -> pd.DataFrame:
        table = read_result(path)
        return table[table["score"].isin(_SHOWN_SCORES)]

    caption = "The mean gain in a species' AUC from adding FM to frequency, with a 95% t-interval over species."
    gallery.table(None, "What FM adds", caption, shown(files.fm_gain))
    chance = auc.dropna(subset="permutation_p").filter(regex="^(dataset|method|auc|permutation_.*)$")
    caption = "The AUC of FM+Freq, beside what the same procedure gives with the species shuffled."
    gallery.table(None, "Chance", caption, chance)
    gallery.table(None, "ANOVA", "Repeated-measures ANOVA, with species as the subjects.", shown(files.anova))
    caption = "Paired t-tests over species, with Bonferroni's correction within each factor."
    gallery.table(None, "Pairwise tests", caption, shown(files.pairwise), folded=True)


def draw(gallery: Gallery, files: FmFiles, songs: Mapping[str, Songs], analysis: Analysis, *, grouped: bool) -> None:
    """``grouped`` says whether the classifier was to keep each recordist within one fold."""
    features, ranking, auc = read_result(files.features), read_result(files.ranking), read_result(files.auc)
    _note_samples(gallery, files.samples)
    for note in filter(None, (Path(path).read_text(encoding="utf-8") for path in files.readings)):
        gallery.note(note)
    if len(auc):
        with_recordists = set(features.loc[features["recordist"] != "", "dataset"]) if grouped else set()
        _answer(gallery, files, auc, [name for name in auc["dataset"].unique() if name not in with_recordists])

    counts = _counts(features) if len(features) else pd.DataFrame(columns=["species"])
    gallery.table(
        "table1", "Table 1", "The totals, then the recordings of each species.", counts, lack="no dataset could be read"
    )
    spectrogram, chirps = _excerpt(features, songs, analysis)
    gallery.figure("fig1", "Figure 1", "A standard spectrogram, in which FM is visible but not measured.", spectrogram)
    caption = (
        "The same excerpt as each method sees it: a line per selected frame or atom, with its frequency and slope."
    )
    gallery.figure("fig2", "Figure 2", caption, chirps)
    caption = "CPU time as a share of the audio's duration, without decoding. The paper's are from a 2.5 GHz laptop."
    gallery.table("table2", "Table 2", caption, _times(files.timings), lack=_NO_AUDIO)
    robustness = read_result(files.robustness)
    caption = "Each feature after a degradation against its clean value. It can correlate well and still be biased."
    lack = "it needs the audio of a dataset named under fm.robustness"
    gallery.figure("fig3", "Figure 3", caption, figures.robustness(robustness) if len(robustness) else lack)

    caption = (
        "Cross-validated species classification by an RBF support vector machine, with 95% intervals over species. "
        "The dashed line is chance. On the right is the paper's protocol, as we read it: each recording gets one "
        "vote, and folds ignore recordists, which flatters the scores."
    )
    gallery.figure("fig4", "Figure 4", caption, figures.auc(auc) if len(auc) else _NO_SPECIES)
    caption = (
        "Marginal means of Figure 4. The paper's values, from its own datasets, compare with auc_paper_protocol. "
        "auc_hard_labels takes votes in the study's own folds."
    )
    gallery.table("table3", "Table 3", caption, _marginal_auc(auc), lack=_NO_SPECIES)
    if len(auc):
        _show_tests(gallery, files, auc)
    drawing = figures.information_gain(ranking, features["method"].unique().tolist()) if len(ranking) else _NO_SPECIES
    gallery.figure("fig5", "Figure 5", "Information about species in each feature.", drawing)
    caption = "Features ranked by information gain, in bits, beside the paper's values for its three datasets."
    gallery.table("table4", "Table 4", caption, _with_paper_gain(ranking), lack=_NO_SPECIES)

    noted = read_result(files.species).dropna(subset="note")
    gallery.table(None, "Species left out or at a disadvantage", "fm/species.csv lists every species.", noted)
    odd = features[features["status"] != "ok"].drop_duplicates(["dataset", "file", "reason"])
    caption = "Flagged recordings are used. One that failed for any method is left out of ranking and classification."
    gallery.table(None, "Problems", caption, odd[["dataset", "file", "status", "reason"]])
