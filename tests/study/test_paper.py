"""config/paper.yaml, cut down, from mock services to the report."""

import io
import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import soundfile as sf
import yaml
from helpers import ROOT, read, require, run_study
from services import SECRETS, serving, zipped

from biopitch.analysis.fm.settings import FEATURES, METHOD_NAMES
from biopitch.study import synthetic
from biopitch.study.figures.names import BEST, STOWELL, gallery_files

ANIMALS = {
    "canids": replace(synthetic.ANIMALS["howls"], duration_s=0.3),
    "lions": replace(synthetic.ANIMALS["roars"], rate=4000, duration_s=0.5),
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
            stem = f"wrapper/{taxon.title()}/Calls Expanded (500ms)/day.wav_{number}"
            files |= {
                f"{stem}.WAV": wav(samples, animal.rate),
                f"{stem}.csv": pd.DataFrame({"Time": time_s, "Freq": f0_hz}).to_csv(index=False),
            }
        services.dryad[f"{taxon}.zip"] = zipped(files)
        services.github[f"paper_experiments/scores/{taxon}_scores.csv"] = PUBLISHED
    services.dryad["README.md"] = b"The deposit."
    rows = []
    for number in range(13):
        species, (centre_hz, sweep) = list(synthetic.SONGBIRDS.items())[number % 3]
        services.add_recording(100 + number, species, wav(synthetic.song(centre_hz, sweep, rng), synthetic.SONG_RATE))
        values = {
            f"{feature}_{method}": rng.normal(10 + 3 * (number % 3)) for feature in FEATURES for method in METHOD_NAMES
        }
        rows.append({"file": f"XC{100 + number}.mp3", "species": species, **values})
    services.recordings[-1]["file"] = ""
    services.figshare["stats_PhyllXC.csv"] = pd.DataFrame(rows).to_csv(index=False).encode()


def test_from_nothing_to_both_papers(tmp_path):
    require(shutil.which("java"), "a Java runtime")
    config = yaml.safe_load((ROOT / "config" / "paper.yaml").read_text())
    config["f0"]["taxa"] = [
        t | {"expected_files": 6} for t in config["f0"]["taxa"] if t["name"] in (*ANIMALS, "bottlenose_dolphins")
    ]
    config["f0"]["crepe"] |= {"capacity": "tiny", "folds": 2, "max_steps": 3}
    config["f0"]["pesto"] |= {"max_steps": 3, "batch_size": 8}
    config["fm"]["datasets"] = [d | {"expected_files": 13} for d in config["fm"]["datasets"] if "ASA-" not in d["name"]]
    config["fm"]["classifier"]["permutations"] = 2
    with serving() as services:
        stock(services)
        services.faults["/blob/dryad"] = ["cut"]
        output = run_study(tmp_path, config | {"services": services.network()}, env=SECRETS)

    results = tmp_path / "results" / "paper"
    scores = read(results / "f0" / "scores.csv")
    assert scores.groupby("taxon")["n_calls"].agg(set).to_dict() == {
        "bottlenose_dolphins": {0},
        "canids": {6},
        "lions": {6},
    }
    assert (scores["tracker"].nunique(), scores["n_failed"].sum()) == (8, 0)
    assert scores.query("taxon == 'canids' and tracker == 'crepe-consp'")["pitch_accuracy_viterbi"].item() > 0.7
    beside = read(results / "tables" / "best2025_published.csv").query("tracker == 'praat'")
    assert beside["pitch_accuracy_published"].tolist() == [0.123] * 2
    auc = read(results / "fm" / "auc.csv")
    assert auc["dataset"].value_counts().to_dict() == {"PhyllXC": 16, "PhyllXC-published": 16}
    assert read(results / "fm" / "PhyllXC" / "xeno_canto_sample.csv")["sha256"].count() == 12
    assert all(
        (tmp_path / path).stat().st_size for paper in (BEST, STOWELL) for path in gallery_files("results/paper", paper)
    )
    report = (results / "report.html").read_text()
    for statement in (
        "PhyllASA is absent",
        "include them): bottlenose_dolphins",
        "1 restricted",
        "optimistic",
        "It saw no labels",
    ):
        assert statement in report
    written = output.encode() + b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    assert not any(secret.encode() in written for secret in (*SECRETS.values(), *services.tokens))
