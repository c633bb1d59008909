"""A study's calls, through the same pairing as a lab's."""

import numpy as np
import pytest
import soundfile as sf
from helpers import noise, raven_table

from biopitch.core.errors import is_machine_failure
from biopitch.io.calls import from_row, to_table
from biopitch.study.f0.dataset import read_calls, read_recordings
from biopitch.workflow.shards import Folder, assign, even_shards


def record(path, channels=1):
    path.parent.mkdir(parents=True, exist_ok=True)
    sf.write(path, np.tile(noise(1, 8000)[:, None], channels), 8000)


def contour(path, time_s):
    path.write_text("Time,Freq\n" + "".join(f"{time},500\n" for time in time_s))


def test_labels_that_pass_the_end_are_scored_up_to_it_unless_they_are_in_another_unit(tmp_path):
    for name, time_s in {"late": np.arange(0.5, 1.6, 0.1), "ms": np.arange(100, 900, 100)}.items():
        record(tmp_path / f"{name}.wav")
        contour(tmp_path / f"{name}.csv", time_s)
    late, in_ms = (from_row(row) for row in to_table(read_calls(Folder(tmp_path, tmp_path), "s")).to_dict("records"))
    assert (late.status, late.stop, late.begin_s, late.end_s) == ("ok", 8000, 0.5, 1)
    np.testing.assert_allclose(late.reference(np.array([0.4, 0.99])), [np.nan, 500])
    assert (in_ms.status, "outside the recording" in in_ms.reason) == ("failed", True)


def test_boxes_alone_are_read_and_an_empty_table_differs_from_none(tmp_path):
    for name in "abc":
        record(tmp_path / f"{name}.wav")
    raven_table(tmp_path / "a.Table.1.selections.txt", [(0.1, 0.2, 300, 900)])
    raven_table(tmp_path / "b.Table.1.selections.txt", [])
    a, b, c = read_recordings(Folder(tmp_path, tmp_path), "s")
    assert ([call.box.high_hz for call in a.calls], b.calls, c.calls) == ([900], [], None)


def test_every_call_and_every_failure_is_listed_once_however_the_files_are_sharded(tmp_path):
    audio, tables = tmp_path / "audio", tmp_path / "tables"
    for site in "ABCDE":
        raven_table(tables / site / "rec.txt", [(0.1, 0.2, 300, 900, "500;510")], "\tPeak Freq Contour (Hz)")
    for name in ("A/rec", "B/rec", "C/rec", "D/rec", "x", "y", "z"):
        record(audio / f"{name}.wav", channels=2)
    (tables / "refused.csv").write_text("file,start,end,channel\nx.wav,0.1,0.2,0\ny.wav,0.1,0.2,2\n")
    folder = Folder(audio, tables)
    expected = [(f"{site}/rec.wav", "ok") for site in "ABCD"]
    expected += [("E/rec.txt", "failed"), ("refused.csv", "failed"), ("z.wav", "unlabelled")]
    for shards in (["s"], even_shards(16, 1)):
        assert sorted((call.file, call.status) for shard in shards for call in read_calls(folder, shard)) == expected


def test_a_recording_that_vanishes_fails_the_job_and_not_the_call(tmp_path):
    record(tmp_path / "a.wav")
    folder = Folder(tmp_path, tmp_path)
    (tmp_path / "a.wav").unlink()
    with pytest.raises(OSError) as caught:
        read_calls(folder, "s")
    assert is_machine_failure(caught.value)


def test_each_file_is_assigned_to_one_shard_within_the_limits():
    shards = assign({f"{number}.wav": 10 for number in range(50)}, 8, 70)
    assert sorted(file for files in shards.values() for file in files) == sorted(f"{n}.wav" for n in range(50))
    assert max(map(len, shards.values())) <= 7
