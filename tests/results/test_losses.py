"""Files that are lost or damaged, and runs that would lose results."""

import shutil

import pytest
from batch_helpers import contents, cut_short, flip_a_bit, outputs, record, run
from helpers import read
from review_helpers import edit

from biopitch.core.errors import InputError
from biopitch.lab.publish import open_up_to_date, rewrite_outputs
from biopitch.results.catalogue import read_documents
from biopitch.results.folder import Results

TRACK = ("track", "in", "--selections", "boxes.csv", "--out", "out", "--raven")
PLOT = ("plot", "out", "--file", "a.wav", "--selection", 1, "--out", "call.svg")
BOXES = "file,start,end\na.wav,0.05,0.35\na.wav,0.45,0.75\nb.wav,0.05,0.35\n"
DAMAGE = {"deleted": lambda path: path.unlink(), "emptied": lambda path: cut_short(path, 0), "cut short": cut_short}


@pytest.fixture(scope="module")
def reviewed(tmp_path_factory):
    field = tmp_path_factory.mktemp("losses") / "field"
    record(field / "in" / "a.wav", 0.8, [(0.1, 0.2, 700), (0.5, 0.2, 900)])
    record(field / "in" / "b.wav", 0.4, [(0.1, 0.2, 1100)])
    (field / "boxes.csv").write_text(BOXES)
    run(*TRACK, cwd=field)
    edit(field, "octave", 0, octaves=1)
    edit(field, "reject", 1, reason="wind")
    rewrite_outputs(field / "out")
    return field.rename(field.with_name("to copy"))  # or each copy would fall back on these recordings


@pytest.fixture
def field(reviewed, tmp_path):
    return shutil.copytree(reviewed, tmp_path / "field")


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("command", [open_up_to_date, rewrite_outputs], ids=["plot", "review --apply"])
def test_a_lost_corrections_file_is_restored(reviewed, field, caplog, damage, command):
    DAMAGE[damage](field / "out/corrections.jsonl")
    command(field / "out")
    assert "corrections.jsonl was missing or cut short, and is restored" in caplog.text
    assert outputs(field / "out") == outputs(reviewed / "out")
    assert (field / "out/corrections.jsonl").read_bytes() == (reviewed / "out/corrections.jsonl").read_bytes()


def test_nothing_is_lost_with_any_one_file(reviewed, tmp_path):
    expected = outputs(reviewed / "out")
    for number, name in enumerate(name for name, content in contents(reviewed / "out").items() if content):
        field = shutil.copytree(reviewed, tmp_path / str(number))
        (field / "out" / name).unlink()
        run(*TRACK, *(["--replace"] if "catalogue" in name else []), cwd=field)
        assert outputs(field / "out") == expected, name
        assert len(list((field / "out").rglob("corrections*.jsonl"))) == 2


def test_with_both_copies_lost_every_command_refuses_until_asked(field):
    for path in (field / "out").rglob("corrections*.jsonl"):
        cut_short(path)
    before = contents(field / "out")
    for command in (PLOT, ("review", "out", "--apply"), TRACK):
        assert "calls.csv still holds the verdicts" in run(*command, cwd=field, status=2)
    assert contents(field / "out") == before
    assert "set-aside/1/calls.csv" in run(*TRACK, "--replace", cwd=field)
    assert (field / "out/set-aside/1/calls.csv").read_bytes() == before["calls.csv"]


def test_a_changed_digit_among_the_verdicts_is_not_read(reviewed, field):
    path = field / "out/corrections.jsonl"
    flip_a_bit(path, path.read_bytes().index(b'"begin_s":0.05') + 13)
    assert "Move the wrong one out" in run("review", "out", "--apply", cwd=field, status=2)
    path.rename(field / "damaged.jsonl")
    run("review", "out", "--apply", cwd=field)
    assert outputs(field / "out") == outputs(reviewed / "out")


@pytest.mark.parametrize("damage", [*DAMAGE.values(), lambda path: flip_a_bit(path, 200)], ids=[*DAMAGE, "one bit"])
def test_a_damaged_archive_is_seen_and_measured_again(reviewed, field, damage):
    of_b = Results.open(field / "out").stored.sections[1]
    damage(field / "out/.biopitch" / of_b.archive)
    assert "saved calls of b.wav" in run(*PLOT, cwd=field, status=2)
    assert "1 unchanged recording(s) reused" in run(*TRACK, cwd=field)
    assert outputs(field / "out") == outputs(reviewed / "out")


def lose_hidden_folder(catalogue):
    shutil.rmtree(catalogue.parent)


def garble_a_document(catalogue):
    flip_a_bit(catalogue, catalogue.read_bytes().index(b"trackedx\x01") + 40)


@pytest.mark.parametrize("damage", [*DAMAGE.values(), garble_a_document, lose_hidden_folder], ids=range(5))
def test_a_lost_catalogue_has_a_way_out_that_works(reviewed, field, damage):
    damage(field / "out/.biopitch/catalogue.sqlite")
    for command in (PLOT, ("review", "out", "--apply")):
        assert "--replace" in run(*command, cwd=field, status=2)
    run(*TRACK, "--replace", cwd=field)
    assert outputs(field / "out") == outputs(reviewed / "out")
    assert Results.open(field / "out").calls["review"].tolist() == ["corrected", "rejected", ""]


@pytest.mark.parametrize("name", ["calls.csv", "contours.csv"])
def test_a_table_that_is_cut_short_is_noticed_and_written_anew_once_moved(reviewed, field, name):
    cut_short(field / "out" / name)
    assert f"{name}, which biopitch did not write, or which was edited or cut short" in run(*PLOT, cwd=field, status=2)
    (field / "out" / name).rename(field / name)
    open_up_to_date(field / "out")
    assert outputs(field / "out") == outputs(reviewed / "out")


def test_damaged_lines_are_not_copied_into_the_next_table(reviewed, field, monkeypatch):
    monkeypatch.setattr("biopitch.results.ledger._LARGE_BYTES", 0)  # so that its size and time vouch for it
    monkeypatch.setattr("biopitch.results.ledger.stamp", lambda path: "always the same")
    rewrite_outputs(field / "out")
    flip_a_bit(field / "out/contours.csv", -20)
    rewrite_outputs(field / "out")
    assert outputs(field / "out") == outputs(reviewed / "out")


def test_a_command_that_only_reads_never_turns_a_measured_edit_into_a_failure(field):
    edit(field, "accept", 2)
    shutil.rmtree(field / "in")
    before = outputs(field / "out")
    with pytest.raises(InputError, match=r"left as they are, since a\.wav cannot be found"):
        open_up_to_date(field / "out")
    assert outputs(field / "out") == before


@pytest.mark.parametrize(
    ("boxes", "audio", "cause"),
    [
        (BOXES.replace("start", "strat"), "in", "drop 2 finished recording(s)"),
        (BOXES.replace("b.wav", "d.wav"), "in", "b.wav: not among this run's recordings, or no table"),
        (BOXES.replace("b.wav,0.05,0.35", "b.wav,5,6"), "in", "past the end"),
        (BOXES, "in/a.wav", "drop 1 finished recording(s)"),
    ],
    ids=["misspelt heading", "misspelt recording", "every box fails", "one file of the folder"],
)
def test_a_run_that_would_drop_recordings_changes_nothing(field, boxes, audio, cause):
    (field / "boxes.csv").write_text(boxes)
    before = contents(field / "out")
    said = run("track", audio, *TRACK[2:], cwd=field, status=2)
    assert cause in said.partition("Error:")[2] and "--replace" in said
    assert contents(field / "out") == before


def test_replace_drops_recordings_and_their_archives_but_no_verdict(reviewed, field):
    run("track", "in/b.wav", "--clips", "--out", "out", "--replace", cwd=field)
    assert read(field / "out/calls.csv")["file"].tolist() == ["b.wav"]
    assert len(list((field / "out").rglob("*.zip"))) == 1
    run(*TRACK, cwd=field)
    assert outputs(field / "out") == outputs(reviewed / "out")


def test_fm_drops_no_recording_unless_asked(field):
    command = ("--method", "ss", "--out", "out")
    run("fm", "in", *command, cwd=field)
    assert "b.wav: not among" in run("fm", "in/a.wav", *command, cwd=field, status=2)
    assert len(read(field / "out/features.csv")) == 2
    assert "1 unchanged" in run("fm", "in/a.wav", *command, "--replace", cwd=field)
    assert len(read(field / "out/features.csv")) == 1
    assert len(read_documents(field / "out", "tracked")["tracked"]["sections"]) == 2
