"""One small synthetic batch, tracked once, of which each test of review gets its own copy."""

import shutil
from functools import cache

import pandas as pd
import soundfile as sf
from helpers import raven_table, read, tone, with_calls

from biopitch.lab.batch import TrackRequest, run_track
from biopitch.lab.dispatch import Workers
from biopitch.lab.publish import rewrite_outputs
from biopitch.lab.review.actions import ACTION
from biopitch.lab.review.session import Session, revision
from biopitch.results.run_record import TrackSettings

_TEXT = ("review", "reason", "Bird")
RATE = 16_000
MARKUP = "<img src=x onerror=window.ran=1>"
# (begin, duration, F0). The fourth has a quieter voice at SECOND_VOICE_HZ, and the last has no box.
CALLS_A = [(0.3, 0.3, 1000), (1.0, 0.3, 1500), (1.5, 0.3, 1600), (2.3, 0.3, 1100), (3.2, 0.3, 2000)]
CALLS_B = [(0.3, 0.3, 800), (1.0, 0.3, 900)]
SECOND_VOICE_HZ = 1750


def write_table(folder, name, calls, birds):
    boxes = [(begin - 0.03, begin + length + 0.03, 400, 4000) for begin, length, _ in calls]
    rows = [(*(round(limit, 6) for limit in box), bird) for box, bird in zip(boxes, birds, strict=True)]
    raven_table(folder / "tables" / f"{name}.Table.1.selections.txt", rows, "\tBird")


def track(folder, *, out="out", contours=(), exports=(), page=False, metadata=None, **settings):
    """``biopitch track recordings --selections tables``, in this process."""
    settings = TrackSettings(**{"boxes": "table", **settings})
    tables = [folder / "tables"] if settings.boxes == "table" else []
    options = {"contours": contours, "exports": exports, "review_page": page, "metadata": metadata}
    request = TrackRequest([folder / "recordings"], settings, tables, **options)
    return run_track(request, folder / out, Workers(in_process=True), announce=lambda inputs: None)


@cache
def _tracked_once(scratch):
    folder = scratch / "reviewed-batch"
    (folder / "recordings").mkdir(parents=True)
    samples = with_calls(4, RATE, CALLS_A)
    second_voice = 0.4 * tone(SECOND_VOICE_HZ, 0.3, RATE)
    samples[round(2.3 * RATE) :][: len(second_voice)] += second_voice
    sf.write(folder / "recordings" / "a.wav", samples, RATE)
    sf.write(folder / "recordings" / "b.wav", with_calls(2, RATE, CALLS_B), RATE)
    write_table(folder, "a", CALLS_A[:4], ["red", "red", "blue", "blue"])
    write_table(folder, "b", CALLS_B, ["007", MARKUP])
    track(folder, exports=("raven", "pitchtiers"))
    return folder.rename(scratch / "batch-to-copy")  # or each copy would fall back on these recordings


def copy_batch(tmp_path_factory):
    """A folder with recordings/, tables/ and out/. Rows 0 to 3 are of a.wav, and 4 and 5 of b.wav."""
    return shutil.copytree(_tracked_once(tmp_path_factory.getbasetemp()), tmp_path_factory.mktemp("review") / "field")


def seen(session, call):
    return {"id": str(call), "revision": revision(session.calls[str(call)])}


def edit_in(session, action, call=None, **fields):
    """Do what the page would ask for, and return the edit's id."""
    if action in ("accept", "reject", "type"):
        fields["calls"] = [seen(session, call)]
    elif call is not None:
        fields["call"] = seen(session, call)
    if "other" in fields:
        fields["other"] = seen(session, fields["other"])
    return session.save(action, ACTION.validate_python({"action": action, **fields}).change(session))


def edit(folder, action, call=None, **fields):
    """Make an edit as a second server would, and return the ids of the calls that it changed."""
    session = Session(folder / "out", None)
    return session.changed_by(edit_in(session, action, call, **fields))


def calls_of(folder):
    """calls.csv as it stands."""
    calls = pd.read_csv(folder / "out" / "calls.csv", dtype=dict.fromkeys(_TEXT, str))
    return calls.fillna(dict.fromkeys(_TEXT, ""))


def published(folder):
    """calls.csv, once it holds the edits."""
    rewrite_outputs(folder / "out")
    return calls_of(folder)


def frames_of(folder, file, selection):
    frames = read(folder / "out" / "contours.csv")
    return frames[(frames["file"] == file) & (frames["selection"] == selection)]


def f0_between(frames, begin_s, end_s):
    return frames.loc[frames["time_s"].between(begin_s, end_s), "f0_hz"].to_numpy()
