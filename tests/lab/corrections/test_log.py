"""The corrections file."""

import pytest

from biopitch.core.errors import InputError
from biopitch.lab.corrections.log import CorrectionLog
from biopitch.lab.corrections.records import Edit
from biopitch.results.verdict_files import SECOND_COPY

# Format version 1, which every later release must read.
VERSION_1 = (
    b'{"format":"biopitch corrections","version":1}\n'
    b'{"id":"e1","time":"2026-01-02T03:04:05+00:00","action":"octave","corrections":[{"call":"c1","revision":"r1",'
    b'"recording":{"file":"a.wav","fingerprint":"79acc1fd9bb44bbb0d7efe34f8861f24","time_expansion":1.0},'
    b'"review":"corrected","reason":"","is_edited":true,'
    b'"box":{"begin_s":1.0,"end_s":1.5,"low_hz":null,"high_hz":4000.0,"channel":1},'
    b'"contour":{"time_s":"1.1 1.2 1.3","f0_hz":"nan 2000.0 2010.5","confidence":"0.1 nan 0.9"},'
    b'"f0_median_hz":2005.2,"began_from":"biopitch 0.2.0","original":{"box":{"begin_s":1.0,"end_s":1.5,"low_hz":null,'
    b'"high_hz":4000.0,"channel":1},"selection":"3","f0_median_hz":1002.6,"reliability":0.5,"was_found":false},'
    b'"beside":[]}],"withdrawn":[],"sample":null,"imported":{}}\n'
)


def log_of(folder, content):
    (folder / SECOND_COPY).unlink(missing_ok=True)
    (folder / "corrections.jsonl").write_bytes(content)
    return CorrectionLog(folder)


@pytest.mark.parametrize(
    "content",
    [VERSION_1, b"\xef\xbb\xbf" + VERSION_1.replace(b"\n", b"\r\n"), VERSION_1.rstrip(), VERSION_1 + b"\n"],
    ids=["as written", "saved by Notepad", "no last line break", "blank line"],
)
def test_version_1_opens_and_takes_more_edits(tmp_path, content):
    log = log_of(tmp_path, content)
    contour = log.corrections["c1"].contour.load()
    assert contour.voiced.tolist() == [False, True, True]
    assert contour.f0_hz[1:].tolist() == [2000, 2010.5]
    log.append(Edit(action="undo", withdrawn=("c1",)))
    assert CorrectionLog(tmp_path).corrections == {}
    assert log.path.read_bytes().startswith(content)


def test_a_kill_at_any_byte_loses_only_the_edit_being_written(tmp_path):
    correction = log_of(tmp_path, VERSION_1).corrections["c1"].model_copy(update={"call": "c2"})
    two_edits = VERSION_1 + VERSION_1.splitlines(keepends=True)[1].replace(b"c1", b"c3")
    for length in range(0, len(two_edits) - 1, 23):
        log_of(tmp_path, two_edits[:length]).append(Edit(action="accept", corrections=(correction,)))
        expected = ["c1", "c2"] if length >= len(VERSION_1) - 1 else ["c2"]
        assert list(CorrectionLog(tmp_path).corrections) == expected


def test_a_file_that_is_deleted_while_in_use_loses_no_edit(tmp_path):
    log = log_of(tmp_path, VERSION_1)
    log.path.unlink()
    log.append(Edit(action="accept", corrections=(log.corrections["c1"].model_copy(update={"call": "c2"}),)))
    (tmp_path / SECOND_COPY).unlink()
    assert list(CorrectionLog(tmp_path).corrections) == ["c1", "c2"]


def test_two_writers_see_each_other(tmp_path):
    one, other = log_of(tmp_path, VERSION_1), CorrectionLog(tmp_path)
    correction = one.corrections["c1"]
    one.append(Edit(action="accept", corrections=(correction.model_copy(update={"call": "c2"}),)))
    other.append(Edit(action="accept", corrections=(correction.model_copy(update={"call": "c3"}),)))
    one.catch_up()
    assert list(one.corrections) == list(other.corrections) == ["c1", "c2", "c3"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (VERSION_1.replace(b'"version":1', b'"version":99'), "version 99, which needs a newer biopitch"),
        (VERSION_1.replace(b'{"call"', b'{"version":99,"call"'), "line 2: a later release .* newer biopitch$"),
        (VERSION_1.replace(b'{"call"', b'{"version":99,"call"').rstrip(), "line 2: a later release"),
        (VERSION_1.replace(b'"review":"corrected"', b'"review":"maybe"'), "line 2: damaged"),
        (VERSION_1.replace(b"2000.0 ", b"two "), "line 2: damaged"),
        (VERSION_1.replace(b"2000.0 ", b""), "line 2: damaged"),
        (VERSION_1.replace(b"biopitch corrections", b"notes"), "not a file of biopitch's corrections"),
    ],
)
def test_a_file_that_cannot_be_read_whole_is_refused(tmp_path, content, message):
    with pytest.raises(InputError, match=f"corrections.jsonl.*{message}"):
        log_of(tmp_path, content)
    assert not (tmp_path / SECOND_COPY).exists()
