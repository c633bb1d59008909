"""Random sequences of edits and reruns: each edit changes only what it names, and undo and T restore exactly."""

import random
from collections import Counter
from typing import NamedTuple

import numpy as np
import pytest
from review_helpers import CALLS_A, calls_of, edit_in, published, track, write_table

from biopitch.core.errors import InputError
from biopitch.core.span import Span
from biopitch.lab.corrections.contours import placed
from biopitch.lab.corrections.records import MERGED, StoredBox
from biopitch.lab.review.retracking import Retracker
from biopitch.lab.review.session import Session

FILE = "a.wav"
N_EDITS = 80  # between reruns
ACTIONS = ["accept", "reject", "octave", "unvoice", "draw", "edge", "delete", "undo"]
ACTIONS += 2 * ["add", "split", "merge", "revert"]


class State(NamedTuple):
    """All that a user can see of a call."""

    box: StoredBox
    frames: tuple  # the voiced ones, as (time, F0)
    verdict: tuple  # empty if it has none


def states(session, calls=None):
    """By selection, which must tell the calls apart and never change."""
    calls = calls or session.calls.values()
    found = {}
    for call in calls:
        contour, correction = session.batch.contour(call), call.correction
        frames = zip(contour.time_s[contour.voiced].round(7), contour.f0_hz[contour.voiced].round(2), strict=True)
        verdict = (correction.review, correction.reason) if correction else ()
        found[call.file, call.box.name] = State(StoredBox.of(call.box), tuple(frames), verdict)
    assert len(found) == len(calls)
    return found


def outside(frames, span):
    return [frame for frame in frames if not span.begin_s <= frame[0] <= span.end_s]


class RandomEditor:
    """Makes random edits, and keeps its own account of what was split from what and merged into what."""

    def __init__(self, field, seed):
        self.random = random.Random(seed)
        self.session = Session(field / "out", None)
        self.first = states(self.session)  # of each call, as tracked or as added
        self.whole_of = {}  # of each later part
        self.merged = {}  # of each merged call, its holder and its state until then
        self.history = []
        self.done = Counter()

    def whole(self, name):
        return self.whole_of.get(name, name)

    def request(self, action, call):
        """An action's fields, and the span to which it is confined."""
        uniform, box = self.random.uniform, call.box
        span = Span(*sorted(uniform(box.begin_s, box.end_s) for _ in range(2)))
        if action == "draw":
            line = {"time_s": list(span), "hz": [uniform(500, 3000)] * 2, "window_s": 0.01, "snap_hz": 0}
            return line, Span(span.begin_s - 0.01, span.end_s + 0.01)
        if action == "edge":
            edge = self.random.choice(["begin_s", "end_s", "low_hz", "high_hz"])
            return {"edge": edge, "to": getattr(box, edge) + uniform(-1, 1) * (0.1 if "_s" in edge else 300)}, None
        if action == "merge":
            others = [name for name, other in self.session.calls.items() if other.file == FILE and other is not call]
            return {"other": self.random.choice(others)}, None
        if action == "add":
            begin_s, low_hz = uniform(0, 3.7), uniform(4500, 7000)
            limits = {"begin_s": begin_s, "end_s": begin_s + 0.2, "low_hz": low_hz, "high_hz": low_hz + 500}
            return {"file": FILE, "box": limits}, None
        fields = {
            "reject": {"reason": "noise"},
            "octave": {"octaves": self.random.choice([-1, 1]), "span": span},
            "unvoice": {"span": span},
            "split": {"span": [span.begin_s] * 2},
        }
        return fields.get(action, {}), span if action in ("octave", "unvoice") else None

    def undo(self):
        edit, before, accounts = self.history.pop()
        after = states(self.session)
        undone = self.session.save("undo", self.session.reversal(edit))
        assert states(self.session) == before
        redone = self.session.save("undo", self.session.reversal(undone))
        assert states(self.session) == after
        self.session.save("undo", self.session.reversal(redone))
        self.first, self.whole_of, self.merged = accounts

    def act(self):
        action = self.random.choice(ACTIONS)
        if action == "undo":
            self.done[action] += bool(self.history)
            return self.undo() if self.history else None
        calls, before = dict(self.session.calls), states(self.session)
        chosen = self.random.choice([name for name, call in calls.items() if call.file == FILE])
        fields, span = self.request(action, calls[chosen])
        name = (FILE, calls[chosen].box.name)
        other = (FILE, calls[fields["other"]].box.name) if action == "merge" else None
        try:
            edit = edit_in(self.session, action, None if action == "add" else chosen, **fields)
        except InputError:
            assert states(self.session) == before
            return None
        self.done[action] += 1
        self.history.append((edit, before, (dict(self.first), dict(self.whole_of), dict(self.merged))))
        after = states(self.session)
        if action == "revert":
            return self.check_revert(name, before, after)
        new = after.keys() - before.keys()
        assert len(new) == (action in ("add", "split"))
        changed = {each for each in before if after.get(each) != before[each]}
        assert changed <= (set() if action == "add" else {name, other})
        if action in ("accept", "reject", "delete") and name in after:
            assert after[name][:2] == before[name][:2]
        if span:
            assert outside(after[name].frames, span) == outside(before[name].frames, span)
        if action == "edge" and "_hz" in fields["edge"]:
            corrected = set(before[name].frames) - set(self.first[self.whole(name)].frames)
            assert corrected <= set(after[name].frames)
        if action == "add":
            self.first |= {each: after[each] for each in new}
        if action == "split":
            self.whole_of |= dict.fromkeys(new, self.whole(name))
            assert set(before[name].frames) == {frame for each in {name, *new} for frame in after[each].frames}
        if action == "merge":
            self.merged[other] = (name, before[other])
            assert other not in after or after[other].verdict == ("rejected", MERGED)
        return None

    def rerun(self, field, table):
        """Every reviewed call stays as it is, under its number. The others are as they were tracked this time."""
        reviewed = {name: state for name, state in states(self.session).items() if state.verdict}
        write_table(field, "a", table, ["red"] * len(table))
        track(field)
        with self.session.current():
            batch = self.session.batch
            tracked = states(self.session, [call for file in batch.files for call in batch.place(file, []).calls])
            assert states(self.session) == tracked | reviewed
        self.first |= tracked
        for name, (holder, state) in self.merged.items():
            self.merged[name] = (holder, state if state.verdict else tracked[name])
        self.history.clear()

    def check_revert(self, name, before, after):
        """The call is whole, those merged into it are as they were, and no other has changed."""
        wholes = {self.whole(name)}
        while (
            holders := {self.whole(to) for part, (to, _) in self.merged.items() if self.whole(part) in wholes} - wholes
        ):
            wholes |= holders  # allowed only for calls that hold parts of each other
        expected = {each: state for each, state in before.items() if self.whole(each) not in wholes}
        for part, (holder, state) in list(self.merged.items()):
            if self.whole(holder) in wholes:
                del self.merged[part]
                expected |= {} if self.whole(part) in wholes else {part: state}
        assert after == expected | {whole: self.first[whole] for whole in wholes}
        self.whole_of = {part: whole for part, whole in self.whole_of.items() if whole not in wholes}


def tone_in_box(retracker, sound, box, hints=None):
    """In place of the tracker, which would take most of the time: a steady tone in the middle of the box."""
    time_s = np.arange(box.begin_s + 0.001, box.end_s, 0.005)
    return [placed(time_s, np.full(len(time_s), (box.low_hz + box.high_hz) / 2))]


@pytest.mark.parametrize("seed", range(3))
def test_edits_change_only_what_they_name_and_can_all_be_taken_back(field, monkeypatch, seed):
    monkeypatch.setattr(Retracker, "voices", tone_in_box)
    reviewer = RandomEditor(field, seed)
    longer = [*CALLS_A[:4], (3.9, 0.05, 0)]
    redrawn = [(begin_s + 0.01, length_s - 0.015, f0_hz) for begin_s, length_s, f0_hz in longer]
    for table in (longer, redrawn, None):
        for _ in range(N_EDITS):
            reviewer.act()
        if table:
            reviewer.rerun(field, table)
    assert set(+reviewer.done) == set(ACTIONS)

    final = states(reviewer.session)
    assert states(Session(field / "out", None)) == final
    rows = published(field)
    assert {(file, str(name)): review for file, name, review in rows[["file", "selection", "review"]].to_numpy()} == {
        name: state.verdict[0] if state.verdict else "" for name, state in final.items()
    }
    assert calls_of(field)["status"].ne("failed").all()
