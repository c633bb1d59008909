"""What a published comparison needs: every usable call, intervals, effects, named confounds and legible names."""

import warnings

import guano
import numpy as np
import pandas as pd
import pytest
import soundfile as sf
from helpers import read, with_calls
from scipy import stats
from typer.testing import CliRunner

from biopitch.analysis.comparing.design import Design
from biopitch.analysis.comparing.discrimination import discriminate
from biopitch.analysis.comparing.effects import group_effects
from biopitch.analysis.drawing.comparison import contours_figure
from biopitch.analysis.drawing.style import figure_bytes, journal_style
from biopitch.cli import app
from biopitch.lab.compare.run import PAGE

SITES = {"Northern slope of the old beech forest, plot 1": (8000, "SM4"), "南の森": (16_000, "AudioMoth")}


def run(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


@pytest.fixture(scope="module")
def compared(tmp_path_factory):
    """Two sites, each with a recorder of its own. A recording has a tone and a box of noise; one is there twice."""
    folder = tmp_path_factory.mktemp("sites")
    rows = []
    for site, (rate, model) in SITES.items():
        for number in range(5):
            file = folder / f"{model}_{number}.wav"
            sf.write(file, with_calls(1.5, rate, [(0.2, 0.3, rate / 16 + 10 * number)]), rate)
            metadata = guano.GuanoFile(str(file))
            metadata["Model"] = model
            metadata.write(make_backup=False)
            rows += [(file.name, 0.2, 0.5, site), (file.name, 1.0, 1.3, site)]
    (folder / "twin.wav").write_bytes(file.read_bytes())
    rows += [("twin.wav", *row[1:]) for row in rows[-2:]]
    pd.DataFrame(rows, columns=["file", "begin_s", "end_s", "site"]).to_csv(folder / "boxes.csv", index=False)
    run("track", folder, "--selections", folder / "boxes.csv", "--out", folder / "out", "--cores", 1)
    question = ("--by", "site", "--within", "file", "--measure", "peak_hz", "--measure", "bandwidth_hz")
    with warnings.catch_warnings():
        warnings.filterwarnings("error", "Glyph")
        run("compare", folder / "out", *question, "--out", folder / "sites")
    return folder / "sites"


def test_calls_without_a_pitch_count_if_they_have_the_measures(compared):
    assert read(compared / "discrimination.csv")["n_calls"].item() == 20
    assert len(read(compared / "shapes.csv")) == 10
    assert "10 had no pitch" in (compared / "methods.txt").read_text(encoding="utf-8")


def test_a_recording_under_two_names_counts_once(compared):
    left_out = read(compared / "left_out.csv")
    assert left_out[["file", "reason"]].to_numpy().tolist() == [["twin.wav", "a copy of AudioMoth_4.wav"]] * 2


def test_equipment_that_goes_with_the_groups_is_named(compared):
    page = (compared / PAGE).read_text(encoding="utf-8")
    assert "site is confounded with the sample rate: 100% of" in page
    assert "site is confounded with the recorder model" in page
    assert "<h1>Calls differ by site.</h1>" not in page


def test_the_result_has_an_interval_effects_and_the_calls_in_doubt(compared):
    (test,) = read(compared / "discrimination.csv").itertuples()
    assert 0 < test.accuracy_ci_low < test.accuracy <= test.accuracy_ci_high
    assert read(compared / "effects.csv")["measure"].tolist() == ["peak_hz", "bandwidth_hz"]
    assert f"{test.n_in_doubt} were flagged as doubtful" in (compared / "methods.txt").read_text(encoding="utf-8")


def test_effects_are_welchs_when_nested_and_paired_when_crossed():
    rng = np.random.default_rng(0)
    first, second = rng.normal(5, 1, 6), rng.normal(3, 2, 6)
    values, groups = np.repeat(np.r_[first, second], 3), np.repeat([0, 1], 18)
    crossed, _ = group_effects(values, Design.of(groups, np.tile(np.repeat(range(6), 3), 2), rng))
    assert (crossed.ci_low, crossed.ci_high) == pytest.approx(stats.ttest_rel(first, second).confidence_interval())
    nested, _ = group_effects(values, Design.of(groups, np.repeat(range(12), 3), rng))
    error = (first.mean() - second.mean()) / stats.ttest_ind(first, second, equal_var=False).statistic
    assert nested.ci_high - nested.difference == pytest.approx(stats.t.ppf(0.975, 5) * error)


def test_the_interval_of_accuracy_covers_what_new_individuals_would_score():
    """With one measure and groups two units apart, a good discriminant is right where a call lies on its own side."""
    rng, units = np.random.default_rng(0), np.repeat(range(16), 5)
    groups, truth = units % 2, stats.norm.cdf(1 / np.hypot(1, 0.5))
    covered = []
    for _ in range(150):
        values = 2 * groups + rng.normal(0, 1, 16)[units] + rng.normal(0, 0.5, len(units))
        low, high = discriminate(values[:, None], groups, units, n_permutations=0).accuracy_interval
        covered.append(low < truth < high)
    assert np.mean(covered) >= 0.95


def test_long_names_are_wrapped_whole_and_no_letter_is_an_empty_box():
    names = [f"Northern slope of the {tree} forest, plot 1" for tree in ("beech", "birch", "larch")] + ["ウグイス"]
    with journal_style(), warnings.catch_warnings():
        warnings.filterwarnings("error", "Glyph")
        figure = contours_figure(np.full((4, 5), 440.0), np.arange(4), names)
        figure_bytes([figure], "pdf")
    assert [" ".join(ax.get_title("left").split()) for ax in figure.axes[:3]] == [f"{n} (n = 1)" for n in names[:3]]
