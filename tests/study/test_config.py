import json

import pytest
import yaml
from helpers import HOWLS, ROOT

from biopitch.core.errors import InputError
from biopitch.io.pipeline import library
from biopitch.io.shards import fingerprints, in_shard, remove_outdated, split
from biopitch.study.config.study import Study, load_study
from biopitch.study.workflow.plan import Plan
from biopitch.trackers import registry


def study(taxon=(), **section):
    return {"name": "a", "f0": {"taxa": [{"name": "howls", "path": str(ROOT), **HOWLS, **dict(taxon)}], **section}}


@pytest.mark.parametrize(
    ("config", "message"),
    [
        (study({"slow_down": 2}), r"f0.taxa\[0\].slow_down: unknown key; did you mean slowdown"),
        (study({"slowdown": 0}), r"f0.taxa\[0\].slowdown: .*greater than 0"),
        (study({"path": "nowhere"}), r"f0.taxa\[0\].path: no such folder: nowhere"),
        (study({"name": "../up"}), r"f0.taxa\[0\].name: a name may hold"),
        (study({"exclude": ["owls"]}), "exclude of howls names owls"),
        (study(trackers=["crepe"]), r"f0.trackers\[0\]: no tracker is named crepe"),
        (study(trackers=["praat", "praat"]), "trackers names praat twice"),
        (study(trackers=["crepe-heterosp"]), "needs other taxa"),
        (study(trackers=["mine.pt"]), r"f0.trackers\[0\].model: no such file"),
        (study(manifest="absent.csv"), "f0.manifest: no such file"),
        ({"name": "a"}, "needs an f0 section"),
        ({"name": "a", "fm": {"datasets": [{"name": "d"}]}}, r"fm.datasets\[0\].path: d needs a folder"),
        ({"name": "a", "fm": {"datasets": [{"name": "d", "path": "."}], "classify": ["e"]}}, "classify names e"),
    ],
)
def test_a_bad_config_names_its_key(config, message):
    with pytest.raises(InputError, match=message):
        load_study(config)


def test_a_missing_tracker_is_an_error_except_in_the_demo(monkeypatch):
    monkeypatch.setattr(registry, "find_spec", lambda package: package != "basic_pitch")
    with pytest.raises(InputError, match="basic-pitch is not installed: pip install --no-deps"):
        load_study(study(trackers=["basic-pitch"]))
    plan = Plan(load_study(yaml.safe_load((ROOT / "config" / "config.yaml").read_text())))
    assert "basic-pitch" not in plan.trackers
    assert "pip install --no-deps basic-pitch" in plan.notices[0]


def test_the_schema_and_the_reference_are_current():
    schema = Study.model_json_schema()
    assert json.loads((ROOT / "config" / "config.schema.json").read_text()) == schema, "run make schema"
    reference = (ROOT / "config" / "README.md").read_text()
    keys = {key for section in (schema, *schema["$defs"].values()) for key in section["properties"]}
    assert [key for key in sorted(keys) if f"{key}`" not in reference] == []


def test_a_rule_depends_on_the_code_it_runs_and_no_other():
    plan = Plan(load_study(study(trackers=["praat", "crepe-music", "biopitch"])))

    def names(files):
        return {file.partition("src/biopitch/")[2] for file in files}

    praat, crepe, own = (names(plan.tracker_code(tracker)) for tracker in plan.trackers)
    assert {"trackers/driver.py", "audio.py"} <= praat & crepe
    assert crepe - praat >= {"trackers/crepe_network.py"}
    assert "trackers/pitchnet/weights.onnx" in own - praat - crepe
    assert not any(name.startswith(("fm/", "figures/", "config/")) for name in praat | crepe | own)
    assert "fm/mp.py" in names(library("measure_fm"))


def test_a_new_file_moves_no_other_shard():
    files = {f"{number}.wav": 1 for number in range(1000)}
    before = split(files, 50, 10**9)
    assert all(sum(in_shard(file, shard) for shard in before) == 1 for file in files)
    assert all(sum(in_shard(file, shard) for file in files) <= 50 for shard in before)
    assert len(set(before) - set(split(files | {"new.wav": 1}, 50, 10**9))) <= 1
    old, new = (fingerprints({"s01": ["a"], "s10": [version]}, ["s0", "s1"]) for version in "bc")
    assert [old[shard] == new[shard] for shard in old] == [True, False]


def test_a_shard_that_split_leaves_no_copy(tmp_path):
    for name in ("s", "s0", "s1", "summary"):
        (tmp_path / f"{name}.parquet").touch()
    remove_outdated([tmp_path / "s0.parquet", tmp_path / "s1.parquet"])
    assert {path.stem for path in tmp_path.iterdir()} == {"s0", "s1", "summary"}


def test_conda_environments_use_the_pins():
    pins = {line.partition(" ;")[0] for line in (ROOT / "envs" / "requirements.txt").read_text().splitlines()}
    for path in (ROOT / "envs").glob("*.yaml"):
        assert set(yaml.safe_load(path.read_text())["dependencies"][-1]["pip"]) <= pins, path.name
