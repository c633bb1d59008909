import numpy as np
import parselmouth
import pytest
from helpers import RAVEN_HEADER
from hypothesis import given, settings
from hypothesis import strategies as st

from biopitch.core.errors import InputError
from biopitch.io.annotations import pitchtier
from biopitch.io.annotations.pairing import Recordings
from biopitch.io.annotations.registry import read_annotation
from biopitch.io.annotations.selection import Selection
from biopitch.io.manifest import check, look_up
from biopitch.io.tables import to_number

RAVEN = f"{RAVEN_HEADER}\tWho\n"
RAVEN += "3\tSpectrogram 1\t1\t0.5\t1.25\t1200.5\t4000\tZoë\n7\tSpectrogram 1\t1\t2\t2.5\t900\t3000\t007\n"
BOXES = [("3", 0.5, 1.25, 1200.5, 4000), ("7", 2, 2.5, 900, 3000)]
R_HEADER = '"Selection" "View" "Channel" "Begin.Time..s." "End.Time..s." "Low.Freq..Hz." "High.Freq..Hz." "Who"'
FROM_R = (
    f'{R_HEADER}\n"1" 3 "Spectrogram 1" 1 0.5 1.25 1200.5 4000 "Zoë"\n"2" 7 "Spectrogram 1" 1 2 2.5 900 3e+03 "007"\n'
)
CONTOUR = "Time,Freq\n0.1,1500.5\n0.2,1600\n0.3,0\n"


@pytest.fixture
def parse(tmp_path):
    def read(content, name="table.txt"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_annotation(tmp_path / name)

    return read


def boxes(selections):
    return [(s.name, s.begin_s, s.end_s, s.low_hz, s.high_hz) for s in selections]


@pytest.mark.parametrize(
    "content",
    [
        RAVEN,
        RAVEN.replace("\n", "\r"),
        RAVEN.replace("\n", "\r\n").encode("utf-16"),
        RAVEN.encode("cp1252"),
        RAVEN.replace("\t", ",").encode("utf-8-sig"),
        "sep=;\n" + RAVEN.replace("\t", ";").replace(".", ",").replace("1200", "1.200"),
        "Site 4\n\n" + RAVEN.replace("\n", "\t\t\n") + "\t\t\n",
        RAVEN.replace("\n3\t", "\n3\tWaveform 1\t1\t0.5\t1.25\t0\t22050\t\n3\t"),
        FROM_R,
        '"",' + FROM_R.replace("Spectrogram 1", "Spectrogram_1").replace(" ", ",").replace("_1", " 1"),
    ],
    ids=range(10),
)
def test_a_raven_table_however_saved(parse, content):
    selections = parse(content)
    assert boxes(selections) == BOXES
    assert [s.columns for s in selections] == [{"Who": "Zoë"}, {"Who": "007"}]


def test_a_table_with_only_a_header_has_no_calls(parse):
    assert parse(RAVEN_HEADER + "\n") == []


def test_other_box_formats(parse):
    warbler = (
        "sound.files,channel,selec,start,end,bottom.freq,top.freq\na.wav,1,3,0.5,1.25,1.2005,4\na.wav,1,7,2,2.5,0.9,3\n"
    )
    plain = "file,selection,begin_s,end_s,low_hz,high_hz\na.wav,3,0.5,1.25,1200.5,4000\na.wav,7,2,2.5,900,3000\n"
    for content in (warbler, plain):
        np.testing.assert_allclose(np.array(boxes(parse(content)), float), np.array(BOXES, float))
        assert parse(content)[0].recording == "a.wav"
    first, second = parse('0.5\t1.25\tsaid "hi\n\\\t1200.5\t4000\n2\t2.5\t\n')
    assert (boxes([first]), first.columns) == ([("1", *BOXES[0][1:])], {"label": 'said "hi'})
    assert (second.begin_s, np.isnan(second.low_hz)) == (2, True)


def test_file_offset_places_selections_of_a_sequence(parse):
    header, row = RAVEN_HEADER + "\tBegin File", "{}\tSpectrogram 1\t1\t{}\t{}\t1\t2\t{}"
    rows = [row.format(1, 1.23456, 2, "a.wav"), row.format(2, 61, 61.5, "b.wav")]
    found = parse(f"{header}\tFile Offset (s)\n{rows[0]}\t1.235\n{rows[1]}\t1.0\n")
    assert [(s.recording, s.begin_s, s.end_s) for s in found] == [("a.wav", 1.23456, 2), ("b.wav", 1, 1.5)]
    assert ["File Offset" in s.problem for s in parse("\n".join([header, *rows]))] == [False, True]


def test_a_bad_cell_spoils_only_its_row(parse):
    assert [s.problem for s in parse(RAVEN.replace("1.25", "1:25"))] == [
        "table.txt, line 2, End Time (s): '1:25' is not a number",
        "",
    ]


@pytest.mark.parametrize(
    "content",
    [
        CONTOUR,
        "\ufeff" + CONTOUR.replace("\n", "\r\n") + ",\r\n",
        CONTOUR.replace(",", ";").replace(".", ","),
        'Time,Freq\n"0,1","1500,5"\n"0,2",1600\n"0,3",NA\n',
        'Time,Freq\n0.1,"1,500.5"\n0.2,"1,600"\n0.3,\n',
        ", freq (kHz) ,TIME [ms]\n0,1.6,200\n1,1.5005,100\n2,9,100\n3,0,300\n",
    ],
    ids=range(6),
)
def test_a_contour_however_saved(parse, content):
    (contour,) = parse(content, "a.csv")
    np.testing.assert_allclose([contour.time_s, contour.f0_hz], [[0.1, 0.2, 0.3], [1500.5, 1600, np.nan]])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("Time;Freq\n1;1,500\n2;1,600\n", "line 2, Freq: '1,500' could hold a decimal comma"),
        ("Time,Freq\n0,1,1500,5\n", "line 2: 4 cells under 2 headings"),
        ("Time,Freq\n0.1,high\n", "'high' is not a number"),
        ("when,what\n1,2\n", "found neither"),
        (b"PK\x03\x04\x00\x00", "not a text file"),
    ],
)
def test_what_cannot_be_read_is_explained(parse, content, message):
    with pytest.raises(InputError, match=rf"^a\.csv.*{message}"):
        parse(content, "a.csv")


@settings(derandomize=True, max_examples=100, database=None)
@given(st.floats(-1e7, 1e7), st.sampled_from([".4f", ",.2f", ".6e"]), st.booleans())
def test_numbers_in_either_convention(value, form, comma):
    text = format(value, form)
    written = text.translate(str.maketrans(".,", ",.")) if comma else text
    assert to_number(written, "," if comma else ".") == float(text.replace(",", ""))


def test_praat_reads_our_pitchtier_and_we_read_praats(parse, tmp_path):
    parse(pitchtier.render(np.array([0.1, 0.2]), np.array([440.5, 450]), 0.05, 0.3), "ours.PitchTier")
    tier = parselmouth.read(str(tmp_path / "ours.PitchTier"))
    for form in ("text", "short text", "PitchTier spreadsheet", "headerless spreadsheet"):
        parselmouth.praat.call(tier, f"Write to {form} file", str(tmp_path / "theirs.PitchTier"))
        (found,) = read_annotation(tmp_path / "theirs.PitchTier")
        np.testing.assert_allclose([found.time_s, found.f0_hz], [[0.1, 0.2], [440.5, 450]])


def test_pairing_tables_with_recordings():
    recordings = Recordings(["a/x.wav", "b/x.wav", "Zoe\u0308.1.WAV", "Zoe\u0308.wav"])
    assert recordings.of(Selection(), "b/x.Table.1.selections.txt") == "b/x.wav"
    assert recordings.of(Selection(), "zoë.1.txt") == "Zoe\u0308.1.WAV"
    assert recordings.of(Selection(recording="x.wav", recording_path=r"C:\old\a\x.wav"), "all.txt") == "a/x.wav"
    with pytest.raises(InputError, match="several recordings"):
        recordings.of(Selection(recording="x.wav"), "all.txt")


def test_a_manifest_is_matched_by_place(tmp_path):
    (tmp_path / "m.csv").write_text("File;Group\n.\\owls\\a.wav;01\nowls/b.wav;NA\nbats/a.wav;2\n")
    assert look_up(tmp_path / "m.csv", tmp_path / "owls", ["a.wav", "b.wav", "c.wav"], ["group"])["group"].tolist() == [
        "01",
        "",
        "",
    ]


def test_a_manifest_is_not_split_by_typing_or_silently_ignored(tmp_path):
    (tmp_path / "m.csv").write_text("file,species\na.wav,Blue tit\nb.wav,blue\u00a0Tit\n")
    assert set(look_up(tmp_path / "m.csv", tmp_path, ["a.wav", "b.wav"], ["species"])["species"]) == {"Blue tit"}
    with pytest.raises(InputError, match="none of its files exists"):
        check(tmp_path / "m.csv")


def test_real_annotations(data):
    counts = {"raven_pfc_long-billed_hermit.txt": 11, "spinetail.txt": 18, "XC663885.xml": 5}
    for name, count in counts.items():
        assert len(read_annotation(data / "annotations" / name)) == count
    for path in [*(data / "annotations").glob("*.txt"), *(data / "annotations").glob("*.xml")]:
        for selection in read_annotation(path):
            assert selection.fault(1e6, 44_100) == ""
            assert (len(selection.f0_hz) > 0) == path.name.startswith(("IC", "raven_pfc"))
    tiers = [read_annotation(path)[0].f0_hz for path in (data / "annotations").glob("*.PitchTier")]
    assert np.ptp(tiers, axis=0).tolist() == pytest.approx([0] * 209)
    for pattern, message in (("*.ctr", "where in the recording"), ("*ROCCA.csv", "clock times")):
        with pytest.raises(InputError, match=message):
            read_annotation(next((data / "annotations").glob(pattern)))
