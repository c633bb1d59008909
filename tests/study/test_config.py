import json

import pytest
import yaml
from helpers import HOWLS, ROOT

from biopitch.core.errors import InputError
from biopitch.study.config.reading import check_config_text
from biopitch.study.config.study import Study, load_study
from biopitch.study.planning.plan import Plan
from biopitch.trackers import registry
from biopitch.workflow.shards import fingerprints, in_shard, remove_outdated, split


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
        (study({"slowdown": [2, 2.0]}), r"f0.taxa\[0\].slowdown: a value is listed twice"),
        (study({"slowdown": []}), r"f0.taxa\[0\].slowdown: .*at least 1"),
        (study({"slowdown": [2, "x"]}), r"f0.taxa\[0\].slowdown\[1\]: .*valid number"),
        (study({"group_pattern": "^.+_"}), r"f0.taxa\[0\].group_pattern: expected one pair of brackets"),
        (study({"group_pattern": "(a"}), r"f0.taxa\[0\].group_pattern: expected a regular expression"),
        (study({"tables": {"decimals": "comma"}}), "tables.decimals: unknown key; did you mean decimal"),
        ({"name": "a", "finding": {"taxa": [{"name": "d"}]}}, r"finding.taxa\[0\].path: d needs a folder"),
        ({"name": "a", "fm": {"datasets": [{"name": "d"}]}}, r"fm.datasets\[0\].path: d needs a folder"),
        ({"name": "a", "fm": {"datasets": [{"name": "d", "path": "."}], "classify": ["e"]}}, "classify names e"),
    ],
)
def test_a_bad_config_names_its_key(config, message):
    with pytest.raises(InputError, match=message):
        load_study(config)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (b"name: a\nf0:\n  trackers: [praat]\n  trackers: [pyin]\n", "line 4: trackers is given twice"),
        (b"name: a\nf0:\n  taxa:\n    - {name: a, slowdown: [5, 010]}\n", "line 4: YAML would not read 010"),
        (b'name: a\ndownloads: "C:\\Users"\n', "line 2: not valid YAML.*single quotes"),
        (b"f0:\n\ttaxa: []\n", "line 2: not valid YAML"),
        ("name: a\nseed:\xa01\n".encode(), "line 2: a no-break space"),
        ("name: Jos\xe9\n".encode("cp1252"), "save it as UTF-8"),
    ],
)
def test_text_that_would_be_misread_is_refused_with_its_line(tmp_path, text, message):
    (tmp_path / "study.yaml").write_bytes(text)
    with pytest.raises(InputError, match=message):
        check_config_text(tmp_path / "study.yaml")


def test_a_missing_tracker_is_an_error_except_in_the_demo(monkeypatch):
    monkeypatch.setattr(registry, "find_spec", lambda package: package != "basic_pitch")
    with pytest.raises(InputError, match="basic-pitch is not installed: pip install --no-deps"):
        load_study(study(trackers=["basic-pitch"]))
    plan = Plan(load_study(yaml.safe_load((ROOT / "config" / "config.yaml").read_text())))
    assert "basic-pitch" not in plan.trackers
    assert "pip install --no-deps basic-pitch" in plan.notices[0]


def test_exclusions_hold_both_ways():
    plan = Plan(load_study(yaml.safe_load((ROOT / "config" / "paper.yaml").read_text()), check_installed=False))
    assert "hummingbirds" not in plan.teachers("long-billed_hermits")
    assert "long-billed_hermits" not in plan.teachers("hummingbirds")
    assert [len(plan.teachers(taxon)) for taxon in ("hummingbirds", "lions")] == [12, 13]


def test_the_papers_sample_rates_give_the_authors_windows():
    for name in ("paper", "overnight", "published"):
        taxa = Study(**yaml.safe_load((ROOT / "config" / f"{name}.yaml").read_text())).f0.taxa
        windows = [round(taxon.window_ms * taxon.resample_hz / 1000) for taxon in taxa]
        assert windows == [1024, 2048, 512, 1024, 512, 512, 512, 1024, 512, 2048, 2048, 512, 1536, 1024]


def test_each_tracker_gets_the_runs_that_it_can_use():
    trackers = ["biopitch", "praat", "pyin", "swift-f0", "crepe-consp"]
    config = study({"slowdown": [4, 0.5], "resample_hz": 4000}, trackers=trackers, praat={"floor_hz": [27.5, 200]})
    plan = Plan(load_study(config))
    jobs = {run.name: plan.tracking(run.name, "howls") for run in plan.runs("howls")}
    assert {
        name: (job["slowdown"], job["resample_hz"], job["options"].get("floor_hz")) for name, job in jobs.items()
    } == {
        "biopitch": (1, None, None),
        "praat@4@27.5Hz": (4, 4000, 27.5),
        "praat@4@200Hz": (4, 4000, 200),
        "praat@0.5@27.5Hz": (0.5, 4000, 27.5),
        "praat@0.5@200Hz": (0.5, 4000, 200),
        "pyin@4": (4, 4000, None),
        "pyin@0.5": (0.5, 4000, None),
        "swift-f0@4": (4, None, None),
        "swift-f0@0.5": (0.5, None, None),
        "crepe-consp": (4, None, None),
    }


def test_the_benchmark_of_the_docs_is_a_valid_config():
    assert len(Study(**yaml.safe_load((ROOT / "config" / "fair.yaml").read_text())).f0.taxa) == 7


def test_the_schema_and_the_reference_are_current():
    schema = Study.model_json_schema()
    assert json.loads((ROOT / "config" / "config.schema.json").read_text()) == schema, "run make schema"
    reference = (ROOT / "config" / "README.md").read_text()
    keys = {key for section in (schema, *schema["$defs"].values()) for key in section["properties"]}
    assert [key for key in sorted(keys) if f"{key}`" not in reference] == []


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
