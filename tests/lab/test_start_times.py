"""When each recording began. The headers are written here as their makers' documents and firmware give them."""

import struct

import guano
import numpy as np
import pandas as pd
import pytest
import soundfile as sf
from helpers import with_calls

import biopitch
from biopitch.io.metadata import Metadata
from biopitch.io.wav import notes_of
from biopitch.lab.start_times import find_starts

NO_METADATA = Metadata([], {}, [])


def wav(path, **chunks):
    sf.write(path, np.zeros(100), 8000)
    with path.open("ab") as file:
        for name, content in chunks.items():
            file.write(name.encode() + struct.pack("<I", len(content)) + content + bytes(len(content) % 2))
    return path


def audiomoth(time):
    comment = f"Recorded at {time} by AudioMoth 24F319055FDF2F5B at medium gain while battery was 4.2V.".encode()
    return {"LIST": b"INFOICMT" + struct.pack("<I", 384) + comment.ljust(384, b"\0")}


def wamd(time, place=b"WGS84,33.50000,S,70.25000,W"):
    return {"wamd": struct.pack("<HI", 5, len(time)) + time + struct.pack("<HI", 6, len(place)) + place}


def bext(time):
    return {"bext": (b"\n".ljust(320, b"\0") + time).ljust(602, b"\0")}


def guan(time):
    return {"guan": b"GUANO|Version: 1.0\nTimestamp:  " + time + b"\nLoc Position: 0 0\n"}


def start_of(path, metadata=NO_METADATA, **options):
    starts, notices = find_starts({path.name: notes_of(path)}, metadata, **options)
    return starts[path.name], " ".join(notices)


@pytest.mark.parametrize(
    ("chunks", "time", "source"),
    [
        (guan(b"2026-05-03T23:59:50.25-03:30"), "2026-05-03T23:59:50.250-03:30", "GUANO"),
        (guan(b"2026-05-03 23:59:50-4:00"), "2026-05-03T23:59:50.000-04:00", "GUANO"),
        (guan(b"2026-05-03T23:59:50Z") | bext(b"2026-06-0112:00:00"), "2026-05-03T23:59:50.000+00:00", "GUANO"),
        (audiomoth("23:59:50 03/05/2026 (UTC)"), "2026-05-03T23:59:50.000+00:00", "AudioMoth comment"),
        (audiomoth("23:59:50 03/05/2026 (UTC-0:30)"), "2026-05-03T23:59:50.000-00:30", "AudioMoth comment"),
        (audiomoth("23:59:50.123 03/05/2026 (UTC+10)"), "2026-05-03T23:59:50.123+10:00", "AudioMoth comment"),
        (audiomoth("23:59:50 03/05/2026"), "2026-05-03T23:59:50.000", "AudioMoth comment"),
        (wamd(b"2026-05-03 23:59:50-05:00"), "2026-05-03T23:59:50.000-05:00", "Wildlife Acoustics chunk"),
        (bext(b"2026:05:0323-59-50"), "2026-05-03T23:59:50.000", "broadcast WAV header"),
        (bext(b"0000-00-0000:00:00"), "", ""),
        ({}, "", ""),
    ],
)
def test_headers(tmp_path, chunks, time, source):
    assert start_of(wav(tmp_path / "a.wav", **chunks))[0][:2] == (time, source)


def test_positions(tmp_path):
    time = b"2026-05-03 23:59:50"
    places = [wamd(time), wamd(time, b"WGS84,-33.5,-70.25,12"), guan(time)]
    found = [start_of(wav(tmp_path / "a.wav", **chunks))[0].position for chunks in places]
    assert found == [(-33.5, -70.25), (-33.5, -70.25), None]


@pytest.mark.parametrize(
    ("name", "offset"),
    [
        *[(name, "") for name in ("SM4_20260503_235950", "S4A_0+1_20260503$235950_000", "2026-05-03 23.59.50")],
        *[(name, "") for name in ("20260503235950", "20260503_235950-0001", "20240101_120000/20260503_235950")],
        ("20260503T235950+1000_REC", "+10:00"),
        ("Swift_20260503_235950(-0400)", "-04:00"),
        ("20260503_235950Z", "+00:00"),
    ],
)
def test_names(name, offset):
    starts, _ = find_starts({f"{name}.flac": None}, NO_METADATA)
    assert starts[f"{name}.flac"][:2] == (f"2026-05-03T23:59:50.000{offset}", "file name")


@pytest.mark.parametrize(
    ("name", "why"),
    [
        ("260503_235950", ""),
        ("03052026_235950", ""),
        ("20122012_235950", ""),
        ("20260231_235950", "is no date"),
        ("19700101_000130", "never set"),
        ("20260503_235950T", "expand it"),
        ("20260503_235950_to_20260504_005950", "two times"),
    ],
)
def test_names_that_give_no_time(name, why):
    starts, notices = find_starts({f"{name}.WAV": None}, NO_METADATA)
    assert starts[f"{name}.WAV"].time == ""
    assert why in " ".join(notices)


def typed(*cells, **others):
    rows = {f"{number}_20200101_000000.wav": {"Start time": cell, **others} for number, cell in enumerate(cells)}
    starts, notices = find_starts(dict.fromkeys(rows), Metadata(["Start time", *others], rows, []))
    return [start.time[:16] for start in starts.values()], " ".join(notices)


def test_typed_times_are_read_only_in_an_order_that_their_column_proves():
    assert typed("03/05/2026 23:59", "13/05/2026 0:05", "")[0] == [
        "2026-05-03T23:59",
        "2026-05-13T00:05",
        "2020-01-01T00:00",
    ]
    assert typed("5/3/2026 11:59:00 PM", "5/13/2026 12:05 AM")[0] == ["2026-05-03T23:59", "2026-05-13T00:05"]
    assert typed("23:59", date="3 May 2026")[0] == ["2026-05-03T23:59"]
    for cells in (["03/05/2026 23:59"], ["13/05/2026 23:59", "05/13/2026 23:59"]):
        times, notices = typed(*cells)
        assert set(times) == {""}  # and not the name's, which the table may be there to correct
        assert "may have the day or the month first" in notices
    assert "'CET' is no offset" in typed("2026-05-03 23:59 CET")[1]


def test_a_name_and_a_header_that_disagree_are_told(tmp_path):
    header = audiomoth("23:59:50 03/05/2026 (UTC+2)")
    for name in ("20260503_235951.WAV", "20260503_215950.WAV"):
        assert "another time" not in start_of(wav(tmp_path / name, **header))[1]
    later = wav(tmp_path / "20260504_000450.WAV", **header)
    assert "its name gives another time than its AudioMoth comment" in start_of(later)[1]
    assert start_of(later, from_names=True)[0].time == "2026-05-04T00:04:50.000"
    pieces = dict.fromkeys(["a_20260503_235950_001.wav", "a_20260503_235950_002.wav"])
    assert "get the same start time" in " ".join(find_starts(pieces, NO_METADATA)[1])


def test_a_calls_time_is_real_despite_time_expansion_and_metadata_overrules_the_header(tmp_path):
    path = tmp_path / "bat.wav"
    sf.write(path, with_calls(8, 8000, [(6, 0.3, 1200)]), 8000)
    noted = guano.GuanoFile(str(path))
    noted["GUANO|Version"], noted["TE"] = "1.0", 10
    noted["Timestamp"] = guano.parse_timestamp("2026-12-31T23:59:59.500+01:00")
    noted.write(make_backup=False)
    boxes = pd.DataFrame({"begin_s": [0.59], "end_s": [0.64]})
    result = biopitch.measure(path, selections=boxes, table_units="real")
    assert (
        result.calls["begin_time"].tolist() == result.bouts["begin_time"].tolist() == ["2027-01-01T00:00:00.090+01:00"]
    )
    assert result.recordings.loc[0, ["start_time", "start_time_from"]].tolist() == [
        "2026-12-31T23:59:59.500+01:00",
        "GUANO",
    ]
    corrected = pd.DataFrame({"file": ["bat.wav"], "start_time": [pd.Timestamp("2026-06-01 04:00")]})
    result = biopitch.measure(path, selections=boxes, table_units="real", metadata=corrected)
    assert result.calls["begin_time"].tolist() == ["2026-06-01T04:00:00.590"]
