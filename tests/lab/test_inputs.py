"""From files to boxes on recordings: folders, units, channels and clocks, and what the run says of them."""

import errno
import shutil
from pathlib import Path

import numpy as np
import pytest
import soundfile as sf
from helpers import RAVEN_HEADER, noise, raven_table, tone

from biopitch.core.errors import InputError
from biopitch.io.annotations import pitchtier
from biopitch.io.annotations.given import read_given_contours
from biopitch.io.annotations.options import TableOptions
from biopitch.io.annotations.pairing import Pairing
from biopitch.io.metadata import read_metadata
from biopitch.lab.inputs import gather

BOX = "begin_s,end_s\n0.3,0.7\n"


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text, encoding="utf-8")


def record(*names, seconds=1, rate=8000, channels=1):
    for name in names:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        sf.write(name, np.zeros((round(seconds * rate), channels)), rate)


def run(audio, tables, time_expansion=None, **options):
    return gather([*map(Path, audio.split())], [*map(Path, tables.split())], time_expansion, TableOptions(**options))


def measured(inputs):
    """The calls that would be measured, by recording."""
    usable = (item for item in inputs.items if not item.problem)
    return {item.file: [call for call in item.calls if not call.problem] for item in usable}


def sources(inputs):
    return {file: [(call.table, call.selection) for call in calls] for file, calls in measured(inputs).items()}


def said(inputs):
    return "\n".join([*inputs.notices, *inputs.problems()])


@pytest.mark.parametrize(
    ("audio", "given", "row"),
    [
        ("siteB/rec.wav", "siteB", "{}/rec.wav"),
        ("siteB/rec.wav", "siteB/rec.wav", "D:\\2023\\{}\\rec.wav"),
        ("all/siteB/wav/rec.wav", "all", "/Volumes/old/{}/audio/REC.WAV"),
        ("siteB/night1/rec.flac", "siteB/night1", "{}/night1/rec.wav"),
    ],
)
def test_only_the_matching_folders_rows_are_measured_on_a_recording(audio, given, row):
    record(audio)
    write("t.csv", f"file,start,end\n{row.format('siteA')},0.3,0.7\n{row.format('siteB')},0.3,0.7\n")
    inputs = run(given, "t.csv")
    assert list(sources(inputs).values()) == [[("t.csv", "2")]]
    assert "belongs to another folder" in said(inputs)


@pytest.mark.parametrize(
    ("audio", "table"),
    [
        ("audio/{}/rec.wav", "tables/{}/rec.txt"),
        ("{}/audio/rec.wav", "{}/tables/rec.txt"),
        ("{}/rec.wav", "{}/rec.txt"),
    ],
)
@pytest.mark.parametrize(
    "rows", [BOX, "file,start,end\nrec.wav,0.3,0.7\n", "file,start,end\nE:\\sd\\rec.wav,0.3,0.7\n"]
)
def test_tables_of_one_name_keep_to_their_sites(audio, table, rows):
    record(audio.format("A"), audio.format("B"))
    write(table.format("A"), rows)
    write(table.format("B"), rows)
    assert sources(run(".", ".")) == {audio.format(site): [(table.format(site), "1")] for site in "AB"}
    Path(audio.format("A")).unlink()
    inputs = run(".", ".")
    assert sources(inputs) == {audio.format("B"): [(table.format("B"), "1")]}
    assert len(list(inputs.problems())) == 1


def test_a_lone_table_is_used_and_said_to_be_unless_its_folder_is_another_recordings():
    record("audio/B/rec.wav")
    write("tables/A/rec.txt", BOX)
    inputs = run("audio", "tables")
    assert sources(inputs) == {"B/rec.wav": [("A/rec.txt", "1")]}
    assert "A/rec.txt: paired by file name alone" in said(inputs)
    record("audio/A/other.wav")
    assert measured(run("audio", "tables")) == {}


def test_a_row_for_another_site_fails_even_if_this_site_has_no_row_of_that_name():
    record("B/1.wav", "B/2.wav")
    write("t.csv", "file,start,end\nD:/old/A/1.wav,0.3,0.7\nD:/old/B/2.wav,0.3,0.7\n")
    write("tables/A/1.txt", BOX)
    write("tables/B/2.txt", BOX)
    assert list(measured(run("B", "t.csv"))) == list(measured(run("B", "tables"))) == ["2.wav"]


def test_tables_made_on_several_computers_work_together():
    record("audio/1.wav", "audio/2.wav", "audio/3.wav")
    paths = [Path("audio/1.wav").absolute(), "C:\\Users\\a\\day1\\2.wav", "C:\\Users\\a\\day2\\3.wav"]
    write("t.csv", "file,start,end\n" + "".join(f"{path},0.3,0.7\n" for path in paths))
    assert list(measured(run("audio", "t.csv"))) == ["1.wav", "2.wav", "3.wav"]


def test_two_sites_rows_are_both_refused_on_a_recording_that_could_be_eithers():
    record("audio/rec.wav")
    write("t.csv", "file,start,end\nA/rec.wav,0.3,0.7\nB/rec.wav,0.3,0.7\n")
    inputs = run("audio", "t.csv")
    assert (measured(inputs), "claimed for both a and b" in said(inputs)) == ({}, True)


def test_stale_paths_and_other_spellings_still_find_a_recording():
    record("audio/Zoe\u0308.WAV", "audio/x/b.flac", "audio/c.1.wav", "audio/c.wav")
    write("tables/all.csv", "source,start,end\nC:\\old\\zoë.wav,0.3,0.7\n/mnt/b.wav,0.3,0.7\n/mnt/gone.wav,0.3,0.7\n")
    write("tables/c.1.Table.1.selections.txt", BOX)
    inputs = run("audio", "tables")
    assert set(measured(inputs)) == {"Zoe\u0308.WAV", "x/b.flac", "c.1.wav"}
    assert list(inputs.problems()) == ["all.csv: no recording is named /mnt/gone.wav"]


def test_a_name_that_two_folders_hold_is_not_guessed():
    record("audio/A/rec.wav", "audio/B/rec.wav")
    write("t.csv", "file,start,end\nrec.wav,0.3,0.7\n")
    assert "several recordings are named rec.wav: A/rec.wav, B/rec.wav" in said(run("audio", "t.csv"))


def test_tables_from_two_programs_share_a_recording():
    record("audio/a.wav")
    raven_table(Path("raven/a.Table.1.selections.txt"), [(0.1, 0.2, 100, 900)])
    write("audacity/a.txt", "0.3\t0.7\tcall\n")
    assert [call.selection for call in measured(run("audio", "raven audacity"))["a.wav"]] == ["1", "1 (2)"]


def test_one_table_serves_one_recording_unless_a_column_may_name_others():
    record("a.wav")
    write("t.csv", BOX)
    assert "used for a.wav, the only recording" in said(run("a.wav", "t.csv"))
    write("t.csv", "clip,start,end\na,0.1,0.2\nb,0.3,0.7\n")
    assert '--column "file=clip"' in said(run("a.wav", "t.csv"))
    assert sources(run("a.wav", "t.csv", columns={"file": "clip"})) == {"a.wav": [("t.csv", "1")]}


def test_the_run_says_once_how_each_kind_of_table_was_read():
    record("a.wav", "b.wav", "c.wav")
    for name in "ab":
        raven_table(Path(f"{name}.Table.1.selections.txt"), [(0.1, 0.2, 100, 900)])
    write("t.csv", "source_file;start;end\nc.wav;0,1;0,2\nTotal;0,1;0,2\n")
    assert run(".", ".").notices == [
        "a.Table.1.selections.txt and 1 more like it: read as a Raven table: recording from the file's own name;"
        " times from 'Begin Time (s)' and 'End Time (s)', in s;"
        " limits from 'Low Freq (Hz)' and 'High Freq (Hz)', in Hz.",
        "t.csv: read as a table: recording from 'source_file'; times from 'start' and 'end', in s;"
        " no frequency limits; decimal commas.",
        "t.csv: line 3 (Total 0,1 0,2) is not a selection.",
    ]


@pytest.mark.parametrize(
    ("rows", "options", "expected"),
    [
        ("0.03,0.04,18000,25000\n0.3,0.31,21000,31000", {}, (0.03, 25_000)),
        ("0.03,0.04,15000,20000\n0.3,0.31,21000,31000", {}, (0.03, 20_000)),
        ("0.3,0.4,1800,2500", {}, (0.03, 25_000)),
        ("0.3,0.4,13000,15000\n3,3.1,13000,15000", {}, (0.03, 150_000)),
        ("0.3,0.4,13000,15000", {}, "--table-units real"),
        ("0.3,0.4,,", {}, "--table-units real"),
        ("3,3.1,21000,31000", {}, "its frequencies suit real units, but its times"),
        ("0.3,0.4,13000,15000", {"table_units": "real"}, (0.3, 15_000)),
    ],
)
def test_the_units_of_a_table_on_an_expanded_recording_are_settled_once(rows, options, expected):
    record("a.wav", seconds=6, rate=44_100)
    write("a.csv", f"begin_s,end_s,low_hz,high_hz\n{rows}\n")
    inputs = run("a.wav", "a.csv", 10, **options)
    if isinstance(expected, str):
        assert (measured(inputs), expected in said(inputs)) == ({}, True)
    else:
        box = measured(inputs)["a.wav"][0].box
        assert (box.begin_s, box.high_hz) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("rate", "row", "high_hz"),
    [(8000, "1700,2300", 2300), (8000, "1.7,2.3", 2300), (8000, "15,35", 35), (96_000, "15,35", None)],
)
def test_frequencies_without_a_unit_take_the_only_one_possible(rate, row, high_hz):
    record("a.wav", rate=rate)
    write("a.csv", f"start,end,low,high\n0.1,0.9,{row}\n")
    if high_hz is None:
        assert "--frequency-unit kHz" in said(run("a.wav", "a.csv"))
    options = {} if high_hz else {"frequency_unit": "kHz"}
    assert measured(run("a.wav", "a.csv", **options))["a.wav"][0].box.high_hz == (high_hz or 35_000)


@pytest.mark.parametrize(
    ("heading", "numbers", "options", "expected"),
    [
        ("file,start,duration", "01", {}, [1, 2]),
        ("file,start,duration", "12", {}, [1, 2]),
        ("file,start,duration", "11", {"first_channel": 0}, [2, 2]),
        ("file,start,duration", "LR", {}, [1, 2]),
        ("IN FILE,OFFSET,DURATION", "11", {}, [2, 2]),
        ("file,start,duration", "02", {}, None),
    ],
)
def test_a_table_has_one_channel_base(heading, numbers, options, expected):
    record("a.wav", channels=2)
    write("t.csv", f"{heading},channel\n" + "".join(f"a.wav,0.3,0.4,{number}\n" for number in numbers))
    inputs = run("a.wav", "t.csv", **options)
    if expected:
        assert [call.box.channel for call in measured(inputs)["a.wav"]] == expected
    else:
        assert (measured(inputs), "--first-channel" in said(inputs)) == ({}, True)


def test_a_selection_across_some_channels_takes_the_one_of_them_with_most_sound():
    sf.write("a.wav", tone(1000, 1, 8000)[:, None] * [0.1, 0.5, 1] + noise(1, 8000)[:, None], 8000)
    rows = (f"1\t{view} 1\t{channel}\t0.3\t0.7\t900\t1100" for view in ("Waveform", "Spectrogram") for channel in "12")
    write("a.txt", "\n".join([RAVEN_HEADER, *rows]))
    assert [call.box.channel for call in measured(run("a.wav", "a.txt"))["a.wav"]] == [2]


@pytest.mark.parametrize(("second_s", "is_read"), [(0.5, True), (1.2, False)])
def test_a_sequence_without_offsets_is_read_where_lengths_rule_out_a_running_clock(second_s, is_read):
    record("a.wav")
    record("b.wav", seconds=2)
    rows = [(0.1, 0.2, 100, 900, "a.wav"), (second_s, second_s + 0.1, 100, 900, "b.wav")]
    raven_table(Path("t.txt"), rows, "\tBegin File")
    inputs = run("a.wav b.wav", "t.txt")
    assert (bool(measured(inputs)["b.wav"]), "File Offset" in said(inputs)) == (is_read, not is_read)
    stated = run("a.wav b.wav", "t.txt", columns={"offset": "Begin Time (s)"})
    assert measured(stated)["b.wav"][0].box.begin_s == second_s


@pytest.mark.parametrize("tables", ["out/calls.csv", "out/raven"])
def test_what_the_first_release_wrote_is_read_back_as_its_selections(data, tables):
    shutil.copytree(data / "release-0.1", "old", ignore=shutil.ignore_patterns("*.pt", "*.ckpt"))
    original, again = (measured(run("old/recordings", f"old/{name}")) for name in ("tables", tables))
    assert list(again) == list(original)
    for file, calls in original.items():
        assert [(c.box, c.columns) for c in again[file]] == [(c.box, c.columns) for c in calls]


def test_calls_csv_brings_its_time_expansion_and_leaves_out_what_is_no_call():
    record("audio/a.wav", "audio/sub/a.wav", "audio/quiet.wav", seconds=2)
    write(
        "out/calls.csv",
        "file,selection,status,begin_s,end_s,f0_median_hz,review,time_expansion,table,Begin File,File Offset (s)\n"
        "a.wav,1,ok,0.05,0.15,9000,,10,t.txt,x.wav,0.5\na.wav,2,ok,0.05,0.15,9000,rejected,10,t.txt,x.wav,0.5\n"
        "sub/a.wav,'=1+1,ok,0.3,0.7,900,,1,t.txt,x.wav,9\nquiet.wav,,unvoiced,,,,,1,,,\n",
    )
    inputs = run("audio", "out/calls.csv")
    found = [(item.file, item.time_expansion, *(c.box.begin_s for c in item.calls)) for item in inputs.items]
    assert found == [("a.wav", 10, 0.05), ("sub/a.wav", 1, 0.3)]
    (call,) = inputs.items[1].calls
    assert (call.selection, list(call.columns)) == ("=1+1", ["Begin File", "File Offset (s)"])
    assert "1 rejected call(s) are left out" in said(inputs)


def test_pitchtiers_are_sent_to_contours_and_paired_there():
    record("audio/a.wav")
    for name in ("a.sel-x%2F1", "b"):
        write(f"tiers/{name}.PitchTier", pitchtier.render(np.array([0.1, 0.2]), np.array([440, 450]), 0.05, 0.3))
    with pytest.raises(InputError, match="--contours"):
        run("audio", "tiers")
    write("tiers/a.csv", BOX)
    assert (sources(run("audio", "tiers")), "--contours" in said(run("audio", "tiers"))) == (
        {"a.wav": [("a.csv", "1")]},
        True,
    )
    (given,), notices = read_given_contours([Path("tiers")], ["a.wav"])
    assert (given.file, given.selection, given.xmax_s, given.f0_hz.tolist()) == ("a.wav", "x/1", 0.3, [440, 450])
    assert notices == ["b.PitchTier: no recording is named like this file; it is not used."]


def test_metadata_is_joined_by_name_and_folder_and_names_what_it_lacks():
    write("m.csv", "File;Bird;Mass\nC:\\old\\A\\x.wav;007;1,10\nB/x.wav;NA;\ny;-Inf;2\ngone.wav;a;3\n")
    metadata = read_metadata("m.csv", ["A/x.wav", "B/x.wav", "y.flac", "z.wav"])
    assert metadata.columns == ["Bird", "Mass"]
    cells = {file: list(row.values()) for file, row in metadata.rows.items()}
    assert cells == {"A/x.wav": ["007", "1,10"], "B/x.wav": ["NA", ""], "y.flac": ["-Inf", "2"]}
    assert metadata.notices == ["m.csv lacks 1 recording(s), whose cells are left empty: z.wav."]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("file,bird\ny.wav,a\nY.wav,b\n", "line 3: Y.wav is listed twice"),
        ("file,bird\nx.wav,a\n", "several recordings are named x.wav"),
        ("file,bird\nq.wav,a\n", "names none of the recordings"),
        ("bird\na\n", "needs the columns file"),
    ],
)
def test_metadata_that_cannot_be_joined_is_refused(content, message):
    write("m.csv", content)
    with pytest.raises(InputError, match=message):
        read_metadata("m.csv", ["A/x.wav", "B/x.wav", "y.wav"])


def test_a_table_that_the_drive_fails_to_give_stops_a_study_and_fails_in_a_batch(monkeypatch):
    record("a.wav")
    write("a.csv", BOX)
    files = {"a.wav": Path("a.wav").absolute()}, {"a.csv": Path("a.csv").absolute()}

    def fail(path):
        raise OSError(errno.EIO, "Input/output error")

    with monkeypatch.context() as patched:
        patched.setattr(Path, "read_bytes", fail)
        assert list(Pairing(*files).run().problems()) == ["a.csv: Input/output error"]
        with pytest.raises(OSError, match="Input/output error"):
            Pairing(*files, is_study=True).run()


def test_birdnets_row_for_a_recording_without_detections_is_no_call():
    record("audio/a.wav", "audio/b.wav", "audio/c.wav", seconds=4, rate=32_000)
    header = f"{RAVEN_HEADER}\tCommon Name\tSpecies Code\tConfidence\tBegin Path\tFile Offset (s)\n"
    no_call = "1\tSpectrogram 1\t1\t0\t3\t0\t15000\tnocall\tnocall\t1.0\t{}\t0\n"
    wren = "2\tSpectrogram 1\t1\t4\t7\t0\t15000\tEurasian Wren\twinwre4\t1.0\tb.wav\t0\n"
    write("tables/BirdNET_SelectionTable.txt", header + no_call.format("a.wav") + wren)
    write("tables/c.BirdNET.selection.table.txt", header + no_call.format("c.wav"))
    assert sources(run("audio", "tables")) == {"a.wav": [], "b.wav": [("BirdNET_SelectionTable.txt", "2")], "c.wav": []}


@pytest.mark.parametrize(("name", "label"), [("pup.csv", "USV"), ("pup 2021-03-04  3_15 PM.csv", "7")])
def test_deepsqueaks_export_without_headings(name, label):
    record("audio/pup.wav", "audio/other.wav", rate=250_000)
    write(f"tables/{name}", f"0.1,0.15,55000.5,80000,{label}\n0.3,0.42,40000,62000,{label}\n")
    inputs = run("audio", "tables")
    calls = measured(inputs)["pup.wav"]
    boxes = [(call.box.begin_s, call.box.end_s, call.box.low_hz, call.box.high_hz) for call in calls]
    assert boxes == [(0.1, 0.15, 55_000.5, 80_000), (0.3, 0.42, 40_000, 62_000)]
    assert calls[0].columns == {"label": label}
    assert "read as a DeepSqueak table" in " ".join(inputs.notices)


@pytest.mark.parametrize(
    "row",
    [
        "1,1.5,1.7,3000,wren",
        "0.1,0.15,55,80,USV",
        "100,150,55000,80000,USV",
        "0.1,0.15,900,1000,1100",
        "0.3,0.1,900,990,a",
    ],
    ids=["row number first", "kilohertz", "milliseconds", "three frequencies", "a duration"],
)
def test_other_tables_without_headings_are_not_guessed_at(row):
    record("audio/pup.wav", rate=250_000)
    write("tables/pup.csv", row)
    assert "names all 5 of them" in " ".join(run("audio", "tables").problems())


def test_batdetect2s_side_files_are_passed_over():
    record("audio/a.wav", rate=250_000)
    write("tables/a.wav.csv", "id,det_prob,start_time,end_time,high_freq,low_freq\n0,0.6,0.3,0.4,23000,17000\n")
    write("tables/a.wav_spec_features.csv", "duration,low_freq_bb,high_freq_bb,bandwidth\n0.1,17000,23000,6000\n")
    write("tables/a.wav_cnn_features.csv", "0,1,2,3,4\n0.1,0.0,0.7,0.2,0.3\n")
    inputs = run("audio", "tables")
    assert list(inputs.problems()) == []
    assert sources(inputs) == {"a.wav": [("a.wav.csv", "1")]}


def test_usvsegs_table_is_paired_and_its_loudest_frequency_is_no_limit():
    record("audio/pup.wav", "audio/other.wav", rate=250_000)
    header = "#,start,end,duration,maxfreq,maxamp,meanfreq,cvfreq\n"
    write("tables/pup_dat.csv", header + "1,0.1000,0.1500,50.0,62.500,-18.20,67.500,0.0600\n")
    inputs = run("audio", "tables")
    (call,) = measured(inputs)["pup.wav"]
    np.testing.assert_array_equal([call.box.begin_s, call.box.end_s, call.box.high_hz], [0.1, 0.15, np.nan])
    assert "may hold frequency limits" not in " ".join(inputs.notices)
