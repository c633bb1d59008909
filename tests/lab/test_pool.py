"""The pool of processes."""

import os

import pytest
from batch_helpers import record
from helpers import read
from pool_work import write_pid

from biopitch.lab import dispatch
from biopitch.lab.batch import TrackRequest, run_track
from biopitch.lab.pool import Update, run_in_pool
from biopitch.results.run_record import TrackSettings


@pytest.mark.parametrize("n_processes", [1, 2])
def test_a_death_costs_only_its_own_task(tmp_path, n_processes):
    tasks = [tmp_path / name for name in ("a", "killed", "b", "exits", "c", "d", "e")]
    deaths = {task.name: death for task, share, death in run_in_pool(write_pid, tasks, n_processes) if share == 1}
    assert deaths == dict.fromkeys("abcde", "") | {"killed": "killed", "exits": "exit status 3"}
    pids = [(tmp_path / name).read_text() for name in "abcde"]
    assert len(set(pids)) <= n_processes + 2  # processes are used again
    assert str(os.getpid()) not in pids


def test_closing_stops_the_processes(tmp_path):
    updates = run_in_pool(write_pid, [tmp_path / "endless"], 1)
    assert next(updates).share == 0.5
    updates.close()
    with pytest.raises(ProcessLookupError):
        os.kill(int((tmp_path / "endless").read_text()), 0)


def test_a_dead_worker_is_a_failed_row_that_a_rerun_mends(tmp_path, monkeypatch):
    def pool_that_loses_b(work, tasks, n_processes):
        for task in tasks:
            if task.file != "b.wav":
                work(task, lambda share: None)
            yield Update(task, 1.0, "killed" if task.file == "b.wav" else "")

    for name in "abc":
        record(tmp_path / "in" / f"{name}.wav", 0.5, [(0.1, 0.3, 600)])
    monkeypatch.setattr(dispatch, "run_in_pool", pool_that_loses_b)
    arguments = (TrackRequest([tmp_path / "in"], TrackSettings(boxes="clips")), tmp_path / "out", dispatch.Workers())
    run_track(*arguments, print)
    calls = read(tmp_path / "out" / "calls.csv")
    assert calls["status"].tolist() == ["ok", "failed", "ok"]
    assert "its process died (killed)" in calls.at[1, "reason"]
    rerun = run_track(*arguments[:2], dispatch.Workers(in_process=True), print)
    assert (rerun.n_reused, rerun.rows["status"].tolist()) == (2, ["ok"] * 3)
