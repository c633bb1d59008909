"""``biopitch learn``, ``track --model`` and ``biopitch types``, on synthetic songs of two birds."""

import json
import shutil
import zipfile

import numpy as np
import pandas as pd
import pytest
import soundfile as sf
from batch_helpers import contents, cut_short, flip_a_bit, outputs, run
from finding_helpers import RATE, note, scene
from helpers import read
from review_helpers import edit, edit_in, published

import biopitch
from biopitch.lab.review.session import Session

KINDS = {"up": (3000, 0.5), "down": (3000, -0.5), "=other": (4200, 0.05)}  # the first two are of the wanted bird


def record(folder, name, seed):
    rng = np.random.default_rng(seed)
    kinds = rng.permutation(list(KINDS) * 4)
    begins = 0.3 + 0.5 * np.arange(len(kinds))
    notes = [note(KINDS[kind][0] * rng.uniform(0.97, 1.03), 0.1, glide_oct=KINDS[kind][1]) for kind in kinds]
    folder.mkdir(exist_ok=True)
    sf.write(folder / name, scene(6.5, zip(begins, notes, strict=True)), RATE)
    return pd.DataFrame({"file": name, "begin_s": begins, "end_s": begins + 0.1, "kind": kinds})


@pytest.fixture(scope="module")
def once(tmp_path_factory):
    folder = tmp_path_factory.mktemp("learn")
    pd.concat(record(folder / "recordings", f"{n}.wav", n) for n in range(3)).to_csv(folder / "truth.csv", index=False)
    record(folder / "new", "n.wav", 9).to_csv(folder / "new.csv", index=False)
    run("track", "recordings", "--out", "out", cwd=folder)
    run("track", "recordings", "--selections", "truth.csv", "--out", "boxed", cwd=folder)
    return folder.rename(folder.with_name("learn-to-copy"))


@pytest.fixture
def field(once, tmp_path):
    return shutil.copytree(once, tmp_path / "field")


def kinds_in(folder, table="truth.csv"):
    return pd.read_csv(folder / table)["kind"]


def test_rejecting_the_other_bird_teaches_the_next_run(field):
    assert "no call that you want" in run("learn", "out", "--out", "a.model", cwd=field, status=2)
    session = Session(field / "out", None)
    for row in np.flatnonzero(kinds_in(field) == "=other"):
        edit_in(session, "reject", row, reason="another species")
    said = run("learn", "out", "--out", "a.model", cwd=field)
    assert "24 of them left unrejected" in said
    stated = "over whole recordings, recall was 1.00 (24 of 24 calls) and precision 1.00"
    assert stated in said

    run("track", "new", "--model", "a.model", "--out", "next", cwd=field)
    calls, truth = read(field / "next/calls.csv"), pd.read_csv(field / "new.csv")
    np.testing.assert_allclose(calls["begin_s"], truth.query("kind != '=other'")["begin_s"], atol=0.01)
    assert "predicted" not in calls and stated in (field / "next/methods.txt").read_text()
    in_notebook = biopitch.measure(field / "new", model=field / "a.model").calls
    pd.testing.assert_frame_equal(in_notebook[["begin_s", "score"]], calls[["begin_s", "score"]])

    scores = biopitch.measure(field / "new", selections=truth, model=field / "a.model").calls["score"]
    assert ((scores > 0.5) == (truth["kind"] != "=other")).all()
    biopitch.learn(field / "out", field / "again.model")
    assert (field / "again.model").read_bytes() == (field / "a.model").read_bytes()


def test_all_marked_learns_from_what_a_table_leaves_out(field):
    wanted = pd.read_csv(field / "truth.csv").query("kind == 'up' and file == '0.wav'")
    measured = biopitch.measure(field / "recordings/0.wav", selections=wanted)
    assert "too few to tell its error" in biopitch.learn(measured, field / "a.model", all_marked=True).methods
    found = biopitch.measure(field / "new", model=field / "a.model").calls
    np.testing.assert_allclose(
        found["begin_s"], pd.read_csv(field / "new.csv").query("kind == 'up'")["begin_s"], atol=0.01
    )


def test_labels_are_learned_stay_text_and_cost_no_new_measuring(field):
    said = run("learn", "boxed", "--label", "kind", "--out", "a.model", cwd=field)
    assert "over whole recordings, balanced accuracy was 1.00" in said and "1 =other" in said
    assert "3 unchanged recording(s) reused" in run(
        "track", "recordings", "--model", "a.model", "--out", "out", cwd=field
    )
    assert read(field / "out/calls.csv")["predicted"].tolist() == kinds_in(field).replace("=other", "'=other").tolist()
    assert "balanced accuracy was 1.00" in (field / "out/methods.txt").read_text()

    edit(field, "reject", 0, reason="faint")
    edit(field, "octave", 1, octaves=-1)
    assert published(field)["predicted"].isna().tolist() == [True] + [False] * 35
    run("track", "recordings", "--out", "out", cwd=field)
    assert "predicted" not in read(field / "out/calls.csv")
    assert "choose from kind" in run("learn", "boxed", "--label", "knid", "--out", "b.model", cwd=field, status=2)


def test_a_rejection_does_not_cost_a_labelled_bird_its_calls_nor_a_correction_the_predicted_types(field):
    edit(field, "reject", 0, reason="too faint")
    (field / "who.csv").write_text("file,bird\n0.wav,a\n1.wav,b\n2.wav,b\n")
    run("track", "recordings", "--metadata", "who.csv", "--out", "out", cwd=field)
    assert "35 wanted calls and 1 rejected" in biopitch.learn(field / "out", field / "a.model", label="bird").methods

    biopitch.learn(field / "boxed", field / "b.model", label="kind")
    run("track", "recordings", "--model", "b.model", "--out", "out", cwd=field)
    edit(field, "type", 1, name="odd")
    published(field)
    assert read(field / "out/repertoire.csv")["n_calls"].sum() == 35


def test_all_marked_takes_no_call_of_another_channel_or_a_failed_row_for_unwanted(field):
    samples, _ = sf.read(field / "recordings/0.wav")
    boxes = pd.read_csv(field / "truth.csv").query("file == '0.wav' and kind != '=other'").drop(columns="file")
    beyond = pd.DataFrame({"begin_s": [70.0], "end_s": [71.0], "channel": [1]})
    table = pd.concat([boxes.assign(channel=[1, 2] * 4), beyond])
    with pytest.warns(UserWarning, match="1 row"):
        measured = biopitch.measure(np.column_stack([samples, samples]), RATE, selections=table)
    classifier = biopitch.learn(measured, field / "a.model", all_marked=True).model.detector.classifier
    assert (classifier.probability(classifier.known) > 0.5).tolist().count(False) == 2 * 4 == len(classifier.known) - 8


def rewritten(change):
    def damage(path):
        with zipfile.ZipFile(path) as members:
            model = json.loads(members.read("model.json"))
        change(model)
        with zipfile.ZipFile(path, "w") as members:
            members.writestr("model.json", json.dumps(model))

    return damage


def test_a_damaged_model_is_refused_by_name_and_changes_nothing(field):
    biopitch.learn(field / "boxed", field / "whole.model", label="kind")
    before = contents(field / "out")
    for damage, cause in [
        (cut_short, "damaged"),
        (lambda path: flip_a_bit(path, 500), "damaged"),
        (lambda path: path.write_text("file,start,end"), "not a model"),
        (lambda path: path.unlink(), "no such file"),
        (rewritten(lambda model: model.update(version=2)), "newer biopitch"),
        (rewritten(lambda model: model["labeller"]["weights"].pop()), "do not fit"),
        (rewritten(lambda model: model["labeller"].update(biases="x")), "labeller.biases"),
    ]:
        damage(shutil.copyfile(field / "whole.model", field / "bad.model"))
        said = run("track", "recordings", "--model", "bad.model", "--out", "out", cwd=field, status=2)
        assert "bad.model" in said and cause in said
    assert contents(field / "out") == before

    (field / "notes.model").write_text("a statistical model")
    assert "is no model" in run("learn", "boxed", "--out", "notes.model", cwd=field, status=2)


def types_in(field):
    return published(field)["call_type"].fillna("")


def test_types_can_be_named_merged_and_corrected_and_survive_a_rerun(field):
    assert "A (12), B (12), C (12). 0 calls have none" in run("types", "out", cwd=field)
    found, kinds = types_in(field), kinds_in(field)
    assert (found.groupby(kinds).nunique() == 1).all() and (field / "out/types.pdf").stat().st_size > 10_000
    up, down = (found[kinds == kind].iloc[0] for kind in ("up", "down"))

    session = Session(field / "out", None)
    edit_in(session, "name", old=up, name="song")
    edit_in(session, "type", 5, name="=odd")
    edit_in(session, "name", old=down, name="song")
    expected = found.replace({up: "song", down: "song"})
    expected[5] = "'=odd"
    assert types_in(field).tolist() == expected.tolist()
    assert [session.types[str(row)].name for row in range(36)] == expected.str.lstrip("'").tolist()
    assert (published(field)["review"] == "").all()
    assert "merged by hand into 2" in (field / "out/methods.txt").read_text()

    before = outputs(field / "out")
    assert "kept as they are" in run("types", "out", cwd=field)
    shutil.rmtree(field / "out/.biopitch/labels")
    run("track", "recordings", "--out", "out", cwd=field)
    assert outputs(field / "out") == before
    run("track", "recordings", "new", "--fmin", 1500, "--out", "out", cwd=field)
    assert types_in(field)[:36].tolist() == expected.tolist()
    assert ((types_in(field)[36:] == "song").to_numpy() == (kinds_in(field, "new.csv") != "=other")).all()
    assert "Wrote 1 call" in run("plot", "out", "--type", "=odd", "--out", "odd.svg", cwd=field)
    assert "its types are" in run("plot", "out", "--type", "Z", "--out", "z.svg", cwd=field, status=2)
    run("types", "out", "--replace", cwd=field)
    assert set(types_in(field)) == {"A", "B", "C"}


def test_undo_restores_names_and_given_types(field):
    found = biopitch.types(field / "out")["call_type"]
    session = Session(field / "out", None)
    edits = [
        edit_in(session, "type", 0, name="B"),
        edit_in(session, "type", 1, name=""),
        edit_in(session, "name", old="B", name="A"),
    ]
    assert set(types_in(field)) == {"A", "C", ""}
    for each in reversed(edits):
        session.save("undo", session.reversal(each))
    assert types_in(field).tolist() == found.tolist() == [session.types[str(row)].name for row in range(36)]


def test_a_users_own_call_type_column_stays_until_types_are_asked_for(field):
    boxes = pd.read_csv(field / "truth.csv").rename(columns={"kind": "call_type"})
    measured = biopitch.measure(field / "recordings", selections=boxes)
    typed = biopitch.types(measured)
    assert measured.calls["call_type"].tolist() == typed["user_call_type"].tolist() == boxes["call_type"].tolist()
    assert typed.groupby("user_call_type")["call_type"].nunique().tolist() == [1, 1, 1]


@pytest.mark.parametrize("release", ["release-0.1", "release-0.2"])
def test_a_folder_of_an_earlier_release_can_be_learned_from(data, tmp_path, release):
    shutil.copytree(data / release, tmp_path / "old")
    (out,) = [path.parent for path in (tmp_path / "old").glob("*/calls.csv")]
    learned = biopitch.learn(out, tmp_path / "a.model", all_marked=True)
    assert learned.model.detector.centres_hz[0] > 0 and "was learned from" in learned.methods
