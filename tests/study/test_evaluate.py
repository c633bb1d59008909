import warnings

import mir_eval
import numpy as np
import pandas as pd
import pytest
import soundfile as sf
from helpers import HOWLS, raven_table, with_calls
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import roc_curve

from biopitch.core.contour import Contour
from biopitch.core.errors import InputError
from biopitch.core.reference import frame_times, reference_f0, run_into_gaps
from biopitch.io.annotations import pitchtier
from biopitch.io.calls import readable_calls, to_table
from biopitch.study.f0 import metrics, summary
from biopitch.study.f0.dataset import read_calls
from biopitch.study.f0.distributions import modulation_rates
from biopitch.study.f0.evaluate import choose_runs, score_taxon
from biopitch.study.f0.intervals import compare_with, group_interval, group_mean
from biopitch.study.f0.predict import predict_calls
from biopitch.study.f0.settings import Run, Scoring, Tracking
from biopitch.study.f0.tracker_choice import CallTracker
from biopitch.study.groups import find_groups, index_calls, labelled_folds
from biopitch.trackers.base import Answer, Tracker
from biopitch.workflow.shards import Folder


def test_a_gap_between_notes_stays_unvoiced():
    points = np.concatenate([np.linspace(0.1, 0.2, 11), np.linspace(0.5, 0.6, 11)])
    found = reference_f0(points, 1000 * points, np.array([0.05, 0.155, 0.2, 0.21, 0.49, 0.55, 0.61]))
    np.testing.assert_allclose(found, [np.nan, 155, 200, np.nan, np.nan, 550, np.nan])


def test_the_reference_is_resampled_as_by_mir_eval():
    rng, points = np.random.default_rng(0), np.linspace(0, 1, 41)
    f0_hz, grid = rng.uniform(200, 400, 41) * (rng.random(41) > 0.2), frame_times(1, 0.03, 0.007)
    expected, _ = mir_eval.melody.resample_melody_series(points, f0_hz, f0_hz > 0, grid)
    np.testing.assert_allclose(np.nan_to_num(reference_f0(points, np.where(f0_hz > 0, f0_hz, np.nan), grid)), expected)
    assert (grid[0], grid[-1] <= 0.985 < grid[-1] + 0.007) == (0.015, True)


def test_the_papers_voicing_runs_one_step_into_a_gap():
    points = np.concatenate([np.linspace(0.1, 0.2, 11), np.linspace(0.5, 0.6, 11), np.linspace(0.645, 0.745, 11)])
    f0_hz, grid = 1000 * points, np.arange(0.1003, 0.745, 0.001)
    # As the authors do it: a zero one median step inside each end of a gap, then mir_eval.
    zeros = np.array([0.21, 0.49, 0.61, 0.635])
    order = np.argsort([*points, *zeros])
    their_s, their_hz = np.concatenate([points, zeros])[order], np.concatenate([f0_hz, 0 * zeros])[order]
    with warnings.catch_warnings(action="ignore"):
        expected, _ = mir_eval.melody.resample_melody_series(their_s, their_hz, their_hz > 0, grid)
    np.testing.assert_allclose(np.nan_to_num(reference_f0(*run_into_gaps(points, f0_hz), grid)), expected)
    assert (expected > 0).sum() - np.isfinite(reference_f0(points, f0_hz, grid)).sum() == 20


@pytest.mark.parametrize("slope_hz_per_s", [150, 1000, 20_000])
def test_labels_rounded_to_bins_keep_their_modulation_rate(slope_hz_per_s):
    time_s = np.arange(200) * 0.0058
    rounded_hz = 21.5 * np.round((700 + slope_hz_per_s * time_s) / 21.5)
    assert np.median(modulation_rates(time_s, rounded_hz)) == pytest.approx(slope_hz_per_s, rel=0.1)


def test_a_level_note_that_flickers_between_two_bins_has_no_modulation():
    time_s = np.arange(200) * 0.0058
    rates = modulation_rates(time_s, np.where(np.random.default_rng(0).random(200) < 0.5, 689.0, 710.5))
    assert (len(rates), np.quantile(rates, 0.9)) == (199, 0)


def test_modulation_is_not_measured_across_a_gap():
    time_s = np.array([0, 1, 2, 3, 10, 11, 12, 13.0])
    assert modulation_rates(time_s, np.array([1, 3, 4, 8, 100, 105, np.nan, 300])).tolist() == [2, 1, 4, 5]


def test_contours_traced_in_raven_are_calls_and_a_pitchtier_corrects_one(tmp_path):
    sf.write(tmp_path / "a.wav", with_calls(3, 8000, []), 8000)
    rows = [(1, 1.4, 300, 900, "500;510;520;530"), (1.6, 2, 300, 900, "600;600"), (2.5, 2.9, 300, 900, "")]
    raven_table(tmp_path / "a.Table.1.selections.txt", rows, "\tPeak Freq Contour (Hz)")
    (tmp_path / "a.sel-2.PitchTier").write_text(pitchtier.render(np.array([1.7, 1.9]), np.array([300, 310]), 1.6, 2))
    calls = {call.selection: call for call in read_calls(Folder(tmp_path, tmp_path), "s")}
    assert (calls["1"].start, calls["1"].stop) == (6400, 12_000)
    np.testing.assert_allclose(calls["1"].reference(np.array([0.1, 0.3, 0.55])), [np.nan, 505, 530])
    assert calls["2"].label_hz.tolist() == [300, 310]
    assert "a box alone gives no F0" in calls["3"].reason


def test_pitch_and_chroma_accuracy():
    reference = np.array([10, 10, 10, 10, np.nan])
    assert metrics.pitch_scores(reference, np.array([10.2, 20, 10.4, np.nan, 10])) == (0.25, 0.5)
    assert (
        metrics.pitch_scores(reference * 32, np.zeros(5))
        == metrics.pitch_scores(reference, np.full(5, np.nan))
        == (0, 0)
    )
    assert np.isnan(metrics.pitch_scores(np.full(2, np.nan), np.ones(2))).all()


def test_voicing_scores():
    voiced = np.array([1, 1, 1, 0, 0], bool)
    assert metrics.voicing_scores(voiced, np.array([1, 0, 0, 1, 0], bool)) == pytest.approx((1 / 3, 0.5, 1))
    assert np.isnan(metrics.voicing_scores(voiced[:3], voiced[:3])[1])


def test_the_threshold_is_the_roc_balance_point():
    rng = np.random.default_rng(0)
    voiced = rng.random(20_000) < 0.3
    confidence = rng.beta(1 + 3 * voiced, 4) ** 4
    counts = np.zeros((2, len(metrics.THRESHOLDS)))
    np.add.at(counts, (voiced * 1, metrics.threshold_bins(confidence)), 1)
    false_alarm, recall, thresholds = roc_curve(voiced, confidence, drop_intermediate=False)
    assert metrics.balance_threshold(counts) == pytest.approx(
        thresholds[np.abs(recall - 1 + false_alarm).argmin()], rel=0.01
    )


class Oracle(Tracker):
    """Gives a call's own labels, with any confidence."""

    def __init__(self, call, confidence_of):
        self.call, self.confidence_of = call, confidence_of

    def follow(self, task):
        truth = self.call.reference(task.grid.time_s)
        voiced = np.isfinite(truth)
        return Answer(Contour(task.grid.time_s, truth, self.confidence_of(self.call, voiced), voiced))


@pytest.fixture
def scored(corpus, tmp_path):
    shard, frames = str(tmp_path / "s.parquet"), str(tmp_path / "frames.parquet")
    to_table(read_calls(Folder(corpus / "howls", corpus / "howls"), "s")).to_parquet(shard)

    def score(confidence_of, manifest=corpus / "howls" / "manifest.csv", all_voiced=False, **how):
        job = Tracking(taxon="howls", **HOWLS)
        table = predict_calls(readable_calls(shard), lambda call: CallTracker(Oracle(call, confidence_of)), job)
        (table.dropna(subset="reference_hz") if all_voiced else table).to_parquet(frames)
        index = index_calls([shard], corpus / "howls", manifest)
        calls, _ = score_taxon(
            index, [Run(name="oracle", tracker="oracle")], {"oracle": {shard: frames}}, Scoring(**how)
        )
        return calls, summary.taxon_scores(calls, index, ["oracle"]).iloc[0]

    return score


def test_a_failure_scores_zero_and_is_counted(scored):
    calls, row = scored(lambda call, voiced: 1 / 0 if call.file.endswith("_1.wav") else 0.1 + 0.8 * voiced)
    assert (row["n_calls"], row["n_failed"], row["n_groups"], row["n_ungrouped"]) == (12, 4, 4, 0)
    assert row[metrics.METRICS].tolist() == pytest.approx([8 / 12] * 5)
    assert calls["error"].str.startswith("ZeroDivisionError").sum() == 4


def test_a_groups_own_frames_do_not_set_its_threshold(scored):
    def confidence(own_scale):
        return lambda call, voiced: (0.4 + 0.5 * voiced) * (own_scale if call.file.startswith("synthetic_1") else 1)

    held_out = [scored(confidence(scale))[0].query("group == 'individual 1'") for scale in (1, 0.1)]
    assert held_out[0]["threshold"].tolist() == held_out[1]["threshold"].tolist()
    assert (held_out[0]["recall"].mean(), held_out[1]["recall"].mean()) == (1, 0)
    assert scored(confidence(0.1), pooled=True)[0]["threshold"].nunique() == 1


def test_without_a_manifest_each_call_is_a_group(scored):
    assert scored(lambda call, voiced: voiced * 1.0, manifest=None)[1][["n_groups", "n_ungrouped"]].tolist() == [12, 12]


def test_a_fully_voiced_clip_has_a_specificity_only_by_the_papers_convention(scored):
    assert scored(lambda call, voiced: voiced * 1.0, all_voiced=True)[0]["specificity"].isna().all()
    assert (scored(lambda call, voiced: voiced * 1.0, all_voiced=True, paper_voicing=True)[0]["specificity"] == 1).all()


def test_a_groups_own_scores_do_not_choose_its_slowdown():
    def chosen(**accuracy_by_fold):
        rows = [(run, fold, value) for run, values in accuracy_by_fold.items() for fold, value in enumerate(values)]
        scores = pd.DataFrame(rows, columns=["run", "fold", "pitch_accuracy"])
        return scores[choose_runs(scores)].sort_values("fold")["run"].tolist()

    # b is best on all folds together, but only thanks to the last, which therefore does not get it.
    assert chosen(a=[0.6, 0.6, 0.0], b=[0.5, 0.5, 1.0]) == ["b", "b", "a"]
    assert chosen(b=[0.3, 0.1], a=[0.3, 0.1]) == ["b", "b"]
    assert chosen(b=[0.1], a=[0.9]) == ["b"]


def test_groups_come_from_a_pattern_where_the_manifest_is_silent(tmp_path):
    files = ["a/XC1.wav_1.wav", "a/XC1.wav_12.WAV", "a/XC2_b_3.wav", "a/XC3_1.wav", "stray.wav"]
    (tmp_path / "manifest.csv").write_text("file,group\na/XC3_1.wav,bird 7\n")
    groups = find_groups(files, tmp_path, tmp_path / "manifest.csv", r"^(.+)_\d+$")
    assert groups["group"].tolist() == ["XC1.wav", "XC1.wav", "XC2_b", "bird 7", "stray.wav"]
    assert groups["has_group"].tolist() == [True] * 4 + [False]
    with pytest.raises(InputError, match="is found in no name"):
        find_groups(files, tmp_path, None, r"^(\d+)-")


def test_folds_keep_groups_whole_unless_told_not_to(corpus, tmp_path):
    shard = tmp_path / "s.parquet"
    to_table(read_calls(Folder(corpus / "howls", corpus / "howls"), "s")).to_parquet(shard)
    for grouped in (True, False):
        index = index_calls([shard], corpus / "howls", None, r"synthetic_(\d)", grouped_folds=grouped)
        assert index["group"].nunique() == 4
        assert (labelled_folds(index, 4, 0).groupby("group")["fold"].nunique().max() == 1) == grouped


def test_equal_groups_give_the_t_interval_of_their_means():
    values, groups = pd.Series([0.1, 0.3, 0.5, 0.7, 0.6, 0.9]), pd.Series(list("aabbcc"))
    expected = stats.ttest_1samp([0.2, 0.6, 0.75], 0)
    found = group_interval(values, groups)
    assert (found.low, found.high, found.p_value) == pytest.approx((*expected.confidence_interval(), expected.pvalue))
    assert np.isnan(group_interval(values[:2], groups[:2]).low)


@settings(derandomize=True, max_examples=25, deadline=None, database=None)
@given(st.lists(st.tuples(st.integers(0, 100), st.sampled_from("abcd")), min_size=2, max_size=20), st.integers(2, 5))
def test_duplicating_calls_does_not_narrow_an_interval(calls, copies):
    once, repeated = (pd.DataFrame(calls * n, columns=["value", "group"]) for n in (1, copies))
    expected, found = (group_interval(table["value"] / 100, table["group"]) for table in (once, repeated))
    assert tuple(found) == pytest.approx(tuple(expected), nan_ok=True)


def test_intervals_cover_the_truth_with_three_uneven_groups():
    rng, groups = np.random.default_rng(0), np.repeat([0, 1, 2], [40, 10, 5])
    draws = (pd.Series(rng.normal(size=3)[groups] + 0.5 * rng.normal(size=55)) for _ in range(300))
    assert (
        np.mean([(found := group_interval(values, pd.Series(groups))).low < 0 < found.high for values in draws]) > 0.92
    )


def test_paired_differences():
    rng = np.random.default_rng(0)
    base = rng.random(40) / 2
    scores = pd.DataFrame({"a": base, "twin": base, "better": base + 0.2 + rng.normal(0, 0.02, 40)})
    groups = pd.Series(np.arange(40) % 5)
    differences = {other: group_mean(scores["a"] - scores[other], groups) for other in ("twin", "better")}
    table = compare_with("a", differences).set_index("other")
    assert table.loc["twin", ["difference", "ci_low", "ci_high", "p_holm"]].tolist() == [0, 0, 0, 1]
    better = table.loc["better"]
    assert better["ci_low"] < -0.2 < better["ci_high"] < 0
    assert better["p_holm"] == pytest.approx(2 * better["p_value"])
