"""``biopitch compare`` and ``biopitch plot``, as a user runs them."""

import re
import shutil
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from helpers import read
from scipy.spatial.distance import squareform
from typer.testing import CliRunner

from biopitch.analysis.comparing import question
from biopitch.analysis.comparing.comparison import compare_calls
from biopitch.analysis.comparing.question import USUAL_MEASURES, Question
from biopitch.analysis.comparing.shapes import dtw_distances
from biopitch.cli import app
from biopitch.core.contour import Contour
from biopitch.core.errors import InputError
from biopitch.lab import plot
from biopitch.lab.compare.run import _with_metadata
from biopitch.lab.compare.wording import put_in_words
from biopitch.lab.corrections.log import CorrectionLog
from biopitch.lab.corrections.placing import Batch
from biopitch.lab.corrections.records import Edit
from biopitch.results.folder import Results
from biopitch.study.field_example import write_field_example

AWKWARD = ["<script>alert(1)</script>", "=SUM(A1) $\\frac{$"]


def run(*arguments, status=0):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def svg_text(path):
    return [element.text for element in ElementTree.parse(path).findall(".//{*}text")]


@pytest.fixture(scope="module")
def field(tmp_path_factory):
    """The example's first four birds, tracked, with two names that could be taken for code."""
    folder = tmp_path_factory.mktemp("field")
    write_field_example(folder)
    for path in folder.glob("*/synthetic_bird[5-8]*"):
        path.unlink()
    metadata = read(folder / "metadata.csv").query("site == 'north'")
    metadata.replace(dict(zip(["bird2", "bird4"], AWKWARD, strict=True))).to_csv(folder / "metadata.csv", index=False)
    inputs = (folder / "recordings", "--selections", folder / "tables", "--metadata", folder / "metadata.csv")
    run("track", *inputs, "--out", folder / "out", "--cores", 1)
    return folder


def compare_birds(field, out, *options, **keywords):
    groups = ("--by", "individual", "--within", "file", "--permutations", 99)
    return run("compare", field / "out", *groups, "--out", out, *options, **keywords)


@pytest.fixture(scope="module")
def birds(field):
    return field / "birds", compare_birds(field, field / "birds")


def test_the_examples_birds_differ(field, birds):
    folder, printed = birds
    assert printed.startswith("Calls differ by individual.")
    assert "Warning" not in printed
    (test,) = read(folder / "discrimination.csv").itertuples()
    assert (test.by, test.design, test.n_units, test.p_value) == ("individual", "nested", 12, 0.01)
    assert test.accuracy > 0.8
    assert test.chance == pytest.approx(0.25, abs=0.05)

    left_out = read(folder / "left_out.csv")
    assert ["synthetic_bird3_day3.wav", 4, "bird3", "unvoiced"] in left_out.to_numpy().tolist()
    assert "bird3: 1 (unvoiced)" in printed
    assert test.n_calls + len(left_out) == 48


def test_the_tables_agree_with_each_other_and_with_calls_csv(field, birds):
    shapes = read(birds[0] / "shapes.csv")
    f0_hz = shapes.filter(regex=r"f0_\d\d_hz").to_numpy()
    assert list(shapes.columns[:3]) == ["file", "selection", "cluster"]
    assert f0_hz.shape[1] == 30
    measured = shapes.merge(read(field / "out" / "calls.csv"), on=["file", "selection"])
    assert np.median(f0_hz, axis=1) == pytest.approx(measured["f0_median_hz"].to_numpy(), rel=0.03)

    distances = read(birds[0] / "distances.csv")
    assert distances.iloc[:, :2].equals(shapes.iloc[:, :2])
    assert distances.iloc[:, 2:].to_numpy() == pytest.approx(squareform(dtw_distances(f0_hz)), abs=0.06)


def test_the_page_stands_alone_and_names_stay_text(birds):
    page = (birds[0] / "compare.html").read_text(encoding="utf-8")
    assert "<h1>Calls differ by individual.</h1>" in page
    assert "Mundry &amp; Sommer" in page
    assert re.findall(r'(?:src|href)="(.{10})', page) == ["data:image"] * 5
    assert "<script" not in page
    assert "&lt;script&gt;alert(1)" in page
    assert f"'{AWKWARD[1]}" in read(birds[0] / "groups.csv")["group"].tolist()


def test_a_rerun_repeats_spares_edits_and_leaves_no_old_test(field, birds, tmp_path):
    out = shutil.copytree(birds[0], tmp_path / "again")
    compare_birds(field, out)
    for path in birds[0].glob("*.[chpt]*"):
        assert (out / path.name).read_bytes() == path.read_bytes(), path.name

    (out / "methods.txt").write_text("my own words")
    assert "methods.txt" in compare_birds(field, out, status=2)
    assert (out / "methods.txt").read_text() == "my own words"
    (out / "methods.txt").rename(out / "mine.txt")
    run("compare", field / "out", "--out", out, "--clusters", 1)
    assert not (out / "discrimination.csv").exists()
    assert (out / "mine.txt").exists()

    assert "results of biopitch track" in compare_birds(field, field / "out", status=2)
    assert "holds recordings" in compare_birds(field, field / "recordings", status=2)


def test_edits_from_review_count_before_they_are_applied(field, birds, tmp_path):
    out = shutil.copytree(field / "out", tmp_path / "out")
    batch = Batch(Results.open(out, field / "recordings", as_tracked=True))
    placed = batch.place("synthetic_bird1_day2.wav", [])
    first, second, *_ = placed.calls
    contour = batch.contour(second)
    raised = batch.correct(second, placed, second.box, contour._replace(f0_hz=2 * contour.f0_hz))
    log = CorrectionLog(out)
    with log.locked():
        log.append(Edit(action="test", corrections=(batch.reject(first, placed, ""), raised)))

    printed = run("compare", out, "--recordings", field / "recordings", "--out", tmp_path / "shapes")
    assert "rejected in review: 1" in printed
    before, after = (
        read(folder / "shapes.csv").query("file == 'synthetic_bird1_day2.wav'").set_index("selection")["f0_15_hz"]
        for folder in (birds[0], tmp_path / "shapes")
    )
    assert (after / before).dropna().to_dict() == pytest.approx({2: 2, 3: 1, 4: 1}, rel=1e-3)


def test_a_folder_of_the_first_release_is_compared_without_its_recordings_and_drawn_with_them(data, tmp_path):
    release = data / "release-0.1"
    out = shutil.copytree(release / "out", tmp_path / "moved" / "out")
    (tmp_path / "sites.csv").write_text("file,site\nsynthetic_north.wav,N\nsynthetic_south.wav,S\n")
    sites = ("--metadata", tmp_path / "sites.csv", "--by", "site", "--permutations", 99)
    printed = run("compare", out, *sites, "--out", tmp_path / "sites")
    for told in ("--recordings", "biopitch 0.1", "too few recordings", "synthetic_river.wav", "(no site)"):
        assert told in printed
    calls = read(out / "calls.csv").query("status == 'ok' and file != 'synthetic_river.wav'")
    assert len(read(tmp_path / "sites" / "shapes.csv")) == len(calls)

    call = ("plot", out, "--file", "synthetic_north.wav", "--selection", 1, "--out", tmp_path / "call.svg")
    assert "--recordings" in run(*call, status=2)
    run(*call, "--recordings", release / "recordings")
    assert "Frequency (kHz)" in svg_text(tmp_path / "call.svg")


def test_metadata_that_lists_a_name_for_two_sites_is_joined_by_folder(field, tmp_path):
    results = Results.open(field / "out")
    rows = [f"{site}/{file},{site}" for file in results.calls["file"].unique() for site in ("recordings", "elsewhere")]
    (tmp_path / "places.csv").write_text("\n".join(["file,place", *rows]))
    calls, _, _ = _with_metadata(results, tmp_path / "places.csv")
    assert set(calls["place"]) == {"recordings"}


def test_the_hermits_sites_are_told_apart(data, tmp_path):
    calls = data / "calls"
    inputs = (calls / "long-billed_hermits", "--clips", "--metadata", calls / "manifest.csv")
    run("track", *inputs, "--out", tmp_path, "--cores", 1)
    results = Results.open(tmp_path)
    test = compare_calls(results.calls, results.contour, Question(by="group", n_permutations=99)).discrimination
    assert len(test.predicted) == 30
    assert test.accuracy >= 0.9
    assert test.p_value == 0.01


def made_up_calls(birds=6, calls_each=6):
    """A table of level calls whose pitch is the bird's, at two sites, and the function that gives their contours."""
    bird = np.repeat(np.arange(birds), calls_each)
    f0_hz = 1000 * 2 ** (0.2 * bird + np.random.default_rng(0).normal(0, 0.01, len(bird)))
    calls = pd.DataFrame({"bird": [f"b{n}" for n in bird], "site": np.where(bird < birds / 2, "north", "south")})
    calls = calls.assign(file=calls["bird"] + ".wav", selection=calls.index.astype(str), begin_s=0.0, reliability=0.9)
    calls = calls.assign(status="ok", reason="", review="", **dict.fromkeys(USUAL_MEASURES[1:], 1.0))
    ones = np.ones(20)
    return calls, lambda row: Contour(np.arange(20) / 100, f0_hz[row] * ones, ones, ones > 0)


def in_words(calls, contour_of, **options):
    return put_in_words(compare_calls(calls, contour_of, Question(n_permutations=99, **options)), ["bird", "site"])


def test_calls_that_share_recordings_or_individuals_are_warned_of():
    words = in_words(*made_up_calls(), by="site")
    assert "may overstate" in words.answer
    assert "36 of the 36 calls share a recording" in words.cautions[0]
    assert "use --within bird" in words.cautions[1]


def test_a_call_that_is_there_twice_is_warned_of():
    calls, contour_of = made_up_calls()
    words = in_words(calls, lambda row: contour_of(row % 35), by="site", within="bird")
    assert "1 call(s) have exactly the contour of another" in words.cautions[0]


def test_too_few_individuals_cannot_give_an_answer():
    words = in_words(*made_up_calls(), by="site", within="bird")
    assert words.answer == "These data cannot show whether calls differ by site."
    assert "only 10 ways, so p cannot fall below 0.1" in words.evidence
    assert not words.cautions


def test_names_that_can_be_read_two_ways_are_pointed_out():
    calls, contour_of = made_up_calls()
    calls["bird"] = calls["bird"].replace({"b3": "b0", "b4": "B1", "b5": "NA"})
    cautions = " ".join(in_words(calls, contour_of, by="site", within="bird").cautions)
    assert "occur in more than one group" in cautions
    assert "'B1' and 'b1'" in cautions
    assert "'NA' is taken as a name" in cautions


def test_every_call_is_used_or_has_a_reason():
    calls, contour_of = made_up_calls()
    calls.loc[0, ["status", "review"]] = "rejected"
    calls.loc[1, "status"] = "failed"
    calls.loc[2, "status"] = "unvoiced"
    calls.loc[3, "site"] = " "
    calls.loc[6, "bird"] = ""
    calls.loc[7, "reliability"] = 0.2
    calls.loc[8, ["review", "reliability"]] = ["corrected", np.nan]
    calls.loc[9, ["review", "reliability"]] = ["accepted", 0.2]
    calls.loc[10, "duration_s"] = np.nan
    calls.loc[35, "site"] = "island"
    asked = Question(by="site", within="bird", min_reliability=0.5)
    comparison = compare_calls(calls, contour_of, asked)
    assert comparison.left_out["reason"].to_dict() == {
        0: "rejected in review",
        1: "failed",
        2: "unvoiced",
        3: "no site",
        6: "no bird",
        7: "reliability below 0.5",
        10: "no number in duration_s",
        35: "its group has only one bird",
    }
    assert len(comparison.calls) == len(comparison.shapes_hz) == 28
    assert "unequal shares" in " ".join(put_in_words(comparison, []).cautions)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"by": "Site"}, "Did you mean 'site'"),
        ({"by": "habitat"}, "--metadata"),
        ({"within": "bird"}, "--within needs --by"),
        ({"by": "bird", "within": "bird"}, "--within file"),
        ({"by": "bird", "within": "file"}, r"36 \(its group has only one recording\)"),
        ({"by": "site", "measures": ("bird",)}, "no number in bird"),
        ({"n_clusters": 40}, "at least 40 calls"),
    ],
)
def test_questions_that_cannot_be_answered_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        compare_calls(*made_up_calls(), Question(**options))


def test_too_many_calls_are_refused_before_a_contour_is_read():
    calls, _ = made_up_calls(birds=2, calls_each=question.MOST_CALLS // 2 + 1)
    with pytest.raises(InputError, match="limit of 10,000"):
        compare_calls(calls, None, Question(by="site"))
    with pytest.raises(InputError, match="--points 60 or fewer"):
        compare_calls(calls[:5000], None, Question(n_points=100))


@pytest.mark.parametrize("kind", ["pdf", "svg", "png"])
def test_a_figure_repeats_and_replaces_only_itself(field, tmp_path, kind):
    figure = tmp_path / f"call.{kind}"
    call = ("plot", field / "out", "--file", "synthetic_bird4_day1", "--selection", 2, "--out", figure)
    assert "Hann window" in run(*call, "--label", "individual")
    first = figure.read_bytes()
    run(*call, "--label", "individual")
    assert figure.read_bytes() == first
    if kind == "svg":
        assert {AWKWARD[1], "Time (ms)", "Frequency (kHz)"} <= set(svg_text(figure))
    if kind == "pdf":
        assert b"/FontFile2" in first
        assert b"/Type3" not in first

    edited = b"a photograph" if kind == "png" else first + b"\n"
    figure.write_bytes(edited)
    assert "changed since" in run(*call, status=2)
    assert figure.read_bytes() == edited


def test_a_contact_sheet_has_every_call_and_a_pdf_has_pages(field, tmp_path, monkeypatch):
    files = ("--file", "synthetic_bird3_day3.wav", "--file", field / "recordings" / "synthetic_bird1_day2.wav")
    run("plot", field / "out", *files, "--out", tmp_path / "sheet.svg")
    titles = [text for text in svg_text(tmp_path / "sheet.svg") if text.startswith("#")]
    assert len(titles) == 8
    assert titles[-1].endswith("unvoiced")

    monkeypatch.setattr(plot, "SHEET_ROWS", 1)
    assert "8 calls on 2 pages" in run("plot", field / "out", *files, "--out", tmp_path / "sheet.pdf")
    assert b"/Count 2" in (tmp_path / "sheet.pdf").read_bytes()
    monkeypatch.setattr(plot, "MOST_CALLS_IN_PICTURE", 5)
    assert "write a PDF" in run("plot", field / "out", "--out", tmp_path / "all.png", status=2)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--file", "owl.wav"), "owl.wav is not in calls.csv"),
        (("--selection", 99), "no selection 99"),
        (("--label", "nest"), "no column 'nest'"),
        (("--window-ms", 0), "above 0"),
        (("--selection", 1, "--low-hz", 90_000), "above the top"),
        (("--out", "call.jpg"), ".pdf, .svg or .png"),
    ],
)
def test_a_figure_that_cannot_be_drawn_says_why(field, tmp_path, options, message):
    assert message in run("plot", field / "out", "--out", tmp_path / "call.pdf", *options, status=2)
    assert not list(tmp_path.iterdir())


def test_other_commands_do_not_pay_for_these():
    heavy = "{'matplotlib', 'sklearn', 'pandas'}"
    code = f"import sys, biopitch.lab.commands.compare; print(*{heavy} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "\n"
