"""The three configs of the papers, from mock services to the report."""

import io
import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import soundfile as sf
import yaml
from helpers import ROOT, read, require, run_study
from services import SECRETS, serving, zipped

from biopitch.analysis.fm.settings import FEATURES, METHOD_NAMES
from biopitch.study import synthetic
from biopitch.study.figures.names import BEST, BEST_WITHOUT_AUDIO, STOWELL, gallery_files

ANIMALS = {
    "canids": replace(synthetic.ANIMALS["howls"], duration_s=0.3),
    "lions": replace(synthetic.ANIMALS["roars"], rate=4000, duration_s=0.5),
    "hummingbirds": replace(synthetic.ANIMALS["trills"], duration_s=0.06),
}
PUBLISHED = (
    b"algo,count,Recall,False alarm,Pitch acc,Chroma acc,Voc. recall,threshold\npraat,164,0.8,0.25,0.123,0.5,1,0.4\n"
)


def wav(samples, rate):
    file = io.BytesIO()
    sf.write(file, samples, rate, format="WAV")
    return file.getvalue()


def stock(services):
    rng = np.random.default_rng(0)
    for taxon, animal in ANIMALS.items():
        files = {}
        for number in range(6):
            samples, time_s, f0_hz = synthetic.call(animal, rng)
            stem = f"wrapper/{taxon.title()}/Calls Expanded (500ms)/day{number // 2}.wav_{number}"
            files |= {
                f"{stem}.WAV": wav(samples, animal.rate),
                f"{stem}.csv": pd.DataFrame({"Time": time_s, "Freq": f0_hz}).to_csv(index=False),
            }
        services.dryad[f"{taxon}.zip"] = zipped(files)
        services.github[f"paper_experiments/scores/{taxon}_scores.csv"] = PUBLISHED
    services.dryad["README.md"] = b"The deposit."
    services.dryad["F0_predictions.zip"] = zipped({"canids/a.csv": "not needed"})
    for number in range(13):
        species, (centre_hz, sweep) = list(synthetic.SONGBIRDS.items())[number % 3]
        services.add_recording(100 + number, species, wav(synthetic.song(centre_hz, sweep, rng), synthetic.SONG_RATE))
    services.recordings[-1]["file"] = ""
    services.figshare["stats_PhyllXC.csv"] = feature_table(13, rng)


def feature_table(n_recordings, rng):
    """Three species that differ in FM alone."""
    rows = []
    for number in range(n_recordings):
        values = {
            f"{feature}_{method}": rng.normal(10 + 5 * (number % 3) * feature.startswith("fm"))
            for feature in FEATURES
            for method in METHOD_NAMES
        }
        rows.append({"file": f"XC{100 + number}.mp3", "species": list(synthetic.SONGBIRDS)[number % 3], **values})
    return pd.DataFrame(rows).to_csv(index=False).encode()


def packaged(name, *taxa):
    """One of our configs; with ``taxa``, only those."""
    config = yaml.safe_load((ROOT / "config" / f"{name}.yaml").read_text())
    if taxa:
        config["f0"]["taxa"] = [
            taxon | {"expected_files": 6} for taxon in config["f0"]["taxa"] if taxon["name"] in taxa
        ]
    return config


def test_published_numbers_give_the_papers_figures_without_a_key(data, tmp_path):
    with serving() as services:
        for path in (data / "published-scores").glob("*.csv"):
            services.github[f"paper_experiments/scores/{path.name}"] = path.read_bytes()
        for seed, name in enumerate(("PhyllASA", "PassaASA", "PhyllXC")):
            services.figshare[f"{name}.csv"] = feature_table(15, np.random.default_rng(seed))
        run_study(tmp_path, packaged("published") | {"services": services.network()}, env=dict.fromkeys(SECRETS, ""))

    results = tmp_path / "results" / "published"
    assert all((tmp_path / path).stat().st_size for path in gallery_files("results/published", BEST_WITHOUT_AUDIO))
    means = read(results / "figures" / "best2025_fig5.csv").groupby("tracker")["pitch_accuracy"].mean()
    expected = {"crepe-consp": 0.619, "crepe-heterosp": 0.546, "pesto-bio": 0.412, "pyin": 0.327}
    assert means[list(expected)].to_dict() == pytest.approx(expected, abs=0.001)
    # As the paper prints them.
    assert read(results / "tables" / "best2025_table1.csv").set_index("taxon").at["hummingbirds", "n_calls"] == 13_680
    hyenas = read(results / "tables" / "best2025_table4.csv").set_index("taxon").loc["spotted_hyenas"]
    assert hyenas.tolist() == pytest.approx([0.94, 0.91, -0.028, 0.94, 0.91], abs=0.005)
    ranking = read(results / "fm" / "ranking.csv")
    assert ranking.groupby("dataset").head(12)["feature"].str.startswith("fm").all()
    auc = read(results / "fm" / "auc.csv").groupby(["feature_set", "dataset"])["auc_paper_protocol"].mean()
    assert (auc["FM"] > 0.95).all()
    assert (auc["Freq"] < 0.7).all()
    report = (results / "report.html").read_text()
    opening = report.partition("<h2")[0]
    assert "crepe-consp has the highest pitch accuracy: 0.62" in opening
    assert "On a new taxon, crepe-consp is on average better than" in opening
    assert "In PhyllXC (3 species), FM adds" in opening
    assert "Left out: accuracy by salience needs the audio" in report
    assert 'href="#part1-figure-5"' in report
    assert 'id="part1-figure-5"' in report


def test_a_service_that_fails_costs_only_its_own_figures_and_is_tried_again(tmp_path):
    config = packaged("published", "lions")
    config["fm"] |= {"methods": ["ss"], "classifier": config["fm"]["classifier"] | {"folds": 2}}
    report = tmp_path / "results" / "published" / "report.html"
    with serving() as services:
        config["services"] = services.network(retries=0)
        services.github["paper_experiments/scores/lions_scores.csv"] = PUBLISHED
        services.figshare = {"features 1.csv": feature_table(45, np.random.default_rng(0)), "PassaASA.csv": b"lost"}
        services.faults["/mim-team"] = [(503, {}, b"")]
        services.faults["/v2/articles"] = [(503, {}, b"")]
        run_study(tmp_path, config)
        assert "The published scores of lions could not be fetched" in report.read_text()
        assert "PhyllASA is left out" in report.read_text()

        services.faults["/files/1"] = [(403, {}, b"")]
        run_study(tmp_path, config)
    for statement in (
        "praat has a pitch accuracy of 0.12",
        "PhyllASA is read from features 1.csv",
        "In PhyllASA (3 species), FM adds",
        "PassaASA.csv could not be fetched",
        "PhyllXC is left out",
    ):
        assert statement in report.read_text()


def test_overnight_gives_each_tracker_its_best_slowdown(tmp_path):
    config = packaged("overnight", "hummingbirds")
    config["f0"]["taxa"][0]["slowdown"] = [1, 5]  # the calls lie above the networks' range unless they are slowed
    config["f0"]["praat"]["floor_hz"] = 220
    with serving() as services:
        stock(services)
        run_study(tmp_path, config | {"services": services.network()}, env=SECRETS)

    assert [path.name for path in (tmp_path / "downloads").rglob("*.zip")] == ["hummingbirds.zip"]
    results = tmp_path / "results" / "overnight"
    scores = read(results / "f0" / "scores.csv").set_index("tracker")
    assert scores[["n_calls", "n_failed", "n_groups", "n_ungrouped"]].to_numpy().tolist() == [[6, 0, 3, 0]] * 7
    assert scores.loc[["crepe-music", "swift-f0"], "slowdown"].tolist() == [5, 5]
    crepe = read(results / "f0" / "slowdowns.csv").query("tracker == 'crepe-music'")
    assert crepe["n_calls_chosen"].tolist() == [0, 6]
    assert crepe["pitch_accuracy"].tolist() == pytest.approx([0, scores.at["crepe-music", "pitch_accuracy"]], abs=1e-9)
    assert "chosen on other groups than the one scored" in (results / "report.html").read_text()
    assert not (results / "f0" / "models").exists()


def test_from_nothing_to_both_papers(tmp_path):
    require(shutil.which("java"), "a Java runtime")
    config = packaged("paper", "canids", "lions", "bottlenose_dolphins")
    config["f0"]["crepe"] |= {"capacity": "tiny", "folds": 2, "max_steps": 3}
    config["f0"]["pesto"] |= {"max_steps": 3, "batch_size": 8}
    config["fm"]["datasets"] = [d | {"expected_files": 13} for d in config["fm"]["datasets"] if "ASA-" not in d["name"]]
    config["fm"]["classifier"]["permutations"] = 2
    with serving() as services:
        stock(services)
        services.faults["/blob/dryad"] = ["cut"]
        services.faults["/100/download"] = [(500, {}, b"")] * 3
        output = run_study(tmp_path, config | {"gpus": 0, "services": services.network()}, env=SECRETS)

    results = tmp_path / "results" / "paper"
    scores = read(results / "f0" / "scores.csv")
    assert scores.groupby("taxon")["n_calls"].agg(set).to_dict() == {
        "bottlenose_dolphins": {0},
        "canids": {6},
        "lions": {6},
    }
    assert (scores["tracker"].nunique(), scores["n_failed"].sum()) == (9, 0)
    assert scores.query("taxon == 'canids' and tracker == 'crepe-consp'")["pitch_accuracy_viterbi"].item() > 0.7
    beside = read(results / "tables" / "best2025_published.csv").query("tracker == 'praat'")
    assert beside["pitch_accuracy_published"].tolist() == [0.123] * 2
    assert read(results / "tables" / "best2025_table1.csv")["n_calls_paper"].tolist() == [2282, 164]
    auc = read(results / "fm" / "auc.csv")
    assert auc["dataset"].value_counts().to_dict() == {"PhyllXC": 16, "PhyllXC-published": 16}
    assert read(results / "fm" / "PhyllXC" / "xeno_canto_sample.csv")["sha256"].count() == 11
    assert all(
        (tmp_path / path).stat().st_size for paper in (BEST, STOWELL) for path in gallery_files("results/paper", paper)
    )
    report = (results / "report.html").read_text()
    for statement in (
        "PhyllASA is absent",
        "include them): bottlenose_dolphins",
        "1 restricted",
        "1 failed",
        "folds ignore groups",
        "optimistic",
        "It saw no labels",
    ):
        assert statement in report
    written = output.encode() + b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    assert not any(secret.encode() in written for secret in (*SECRETS.values(), *services.tokens))
