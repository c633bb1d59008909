"""Each annotation format, as its program and then a spreadsheet or R saves it."""

import numpy as np
import parselmouth
import pytest
from helpers import RAVEN_HEADER
from hypothesis import given, settings
from hypothesis import strategies as st
from parselmouth.praat import call as praat

from biopitch.core.errors import InputError
from biopitch.io.annotations import pitchtier
from biopitch.io.annotations.options import TableOptions, parse_columns
from biopitch.io.annotations.registry import read_annotation, read_contour
from biopitch.io.calls import box_fault
from biopitch.io.numbers import to_number
from biopitch.io.tables import read_text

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
    def read(content, name="table.txt", **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_annotation(tmp_path / name, TableOptions(**options))

    return read


def boxes(annotation):
    return [(c.selection, c.box.begin_s, c.box.end_s, c.box.low_hz, c.box.high_hz) for c in annotation.calls]


def limits(annotation):
    return [box[1:] for box in boxes(annotation)]


RAVEN_FORMS = {
    "clean": RAVEN,
    "cr": RAVEN.replace("\n", "\r"),
    "utf-16": RAVEN.replace("\n", "\r\n").encode("utf-16"),
    "windows-1252": RAVEN.encode("cp1252"),
    "csv": RAVEN.replace("\t", ",").encode("utf-8-sig"),
    "european": "sep=;\n" + RAVEN.replace("\t", ";").replace(".", ",").replace("1200", "1.200"),
    "title": "Site 4\n\n" + RAVEN.replace("\n", "\t\t\n") + "\t\t\n",
    "waveform": RAVEN.replace("\n3\t", "\n3\tWaveform 1\t1\t0.5\t1.25\t0\t22050\t\n3\t"),
    "write.table": FROM_R,
    "write.csv": '"",' + FROM_R.replace("Spectrogram 1", "Spectrogram_1").replace(" ", ",").replace("_1", " 1"),
    "total": RAVEN + "Total\t\t\t2.5\t3.75\t\t\t\n",
    "remark": RAVEN + "\nChecked by AB in May\n",
    "clock": RAVEN.replace("\t0.5\t1.25", "\t0:00:00.5\t0:01.25"),
}


@pytest.mark.parametrize("form", RAVEN_FORMS)
def test_a_raven_table_however_saved(parse, form):
    annotation = parse(RAVEN_FORMS[form])
    assert boxes(annotation) == BOXES
    assert [call.columns for call in annotation.calls] == [{"Who": "Zoë"}, {"Who": "007"}]


def test_a_table_with_only_a_header_has_no_calls(parse):
    assert parse(RAVEN_HEADER + "\n").calls == []


def test_times_typed_with_hours_and_minutes(parse):
    assert limits(parse("start,end\n0:01:02.5,1:00:03\n"))[0][:2] == (62.5, 3603)


@pytest.mark.parametrize(
    "notes", [['"whoop', "b", "c"], ['"whoop', "b", 'ends"'], ['"whoop"', '5" away', '"a" or "b"'], ['"', '"', "c"]]
)
def test_quotation_marks_in_a_raven_table_are_text(parse, notes):
    rows = "".join(f"{n}\tSpectrogram 1\t1\t0.3\t0.7\t1\t2\t{note}\n" for n, note in enumerate(notes))
    assert [call.columns["Note"] for call in parse(f"{RAVEN_HEADER}\tNote\n{rows}").calls] == notes


@pytest.mark.parametrize("delimiter", [",", "\t"])
def test_a_quoted_note_may_span_lines_but_not_swallow_rows(parse, delimiter):
    text = 'start,end,note\n0.1,0.2,"two\nlines"\n0.3,0.4,b\n'.replace(",", delimiter)
    assert [call.columns["note"] for call in parse(text).calls] == ["two\nlines", "b"]
    text = 'start,end,note\n0.1,0.2,"a\n0.3,0.4,b\n0.5,0.6,c"\n'.replace(",", delimiter)
    assert [call.columns["note"] for call in parse(text).calls] == ['"a', "b", 'c"']


def test_only_the_columns_read_decide_the_decimal_mark_and_other_cells_stay_as_typed(parse):
    (call,) = parse('file,begin_s,end_s,birds\na.wav,1.250,1.650,"1,2"\n').calls
    assert (call.box.begin_s, call.columns["birds"]) == (1.25, "1,2")
    (call,) = parse("begin_s;end_s;birds;gain\n0,5;1,25;1,10;0.5\n").calls
    assert (call.box.end_s, call.columns) == (1.25, {"birds": "1,10", "gain": "0.5"})


@pytest.mark.parametrize(
    ("content", "remedy", "options", "expected"),
    [
        ("begin_s\tend_s\n1,250\t1,650\n", "--decimal comma", {"decimal": "comma"}, (1.25, 1.65)),
        ("begin_s;end_s\n1.250;1.650\n", "--decimal point", {"decimal": "point"}, (1.25, 1.65)),
        ("begin_s;end_s\n0.5;0.7\n1,5;1,7\n", "line 3 a decimal comma", {"decimal": "point"}, (0.5, 0.7)),
        ("start,end\n300,700\n", "--time-unit ms", {"time_unit": "ms"}, (0.3, 0.7)),
        ("onsets,offsets\n300,700\n", "--time-unit ms", {"time_unit": "ms"}, (0.3, 0.7)),
        ("start,onset,end\n1,1.5,2\n", "begin=onset", {"columns": {"begin": "onset"}}, (1.5, 2)),
        ("von,bis\n1,2\n", "--column begin=", {"columns": parse_columns(["begin=Von", "end=bis"])}, (1, 2)),
    ],
)
def test_what_can_be_read_two_ways_is_refused_until_an_option_settles_it(parse, content, remedy, options, expected):
    with pytest.raises(InputError, match=rf"^table\.txt.*{remedy}"):
        parse(content)
    assert limits(parse(content, **options))[0][:2] == expected


@pytest.mark.parametrize("header", ["onset_s,offset_s", "Begin (s),End (s)", "startS,endS", "startsec,endsec"])
def test_a_heading_that_names_seconds_outweighs_the_option(parse, header):
    assert limits(parse(f"{header}\n300,700\n", time_unit="ms"))[0][:2] == (300, 700)


@pytest.mark.parametrize(("heading", "hertz"), [("bark_hz", 900), ("PeakHz", 900), ("F1 (kHz)", 9e5), ("f1khz", 9e5)])
def test_a_word_that_ends_in_k_is_no_kilo(parse, heading, hertz):
    (call,) = parse(f"begin_s,end_s,{heading}\n1,2,900\n", columns={"high": heading}).calls
    assert call.box.high_hz == hertz


def test_mistyped_options_are_named():
    with pytest.raises(InputError, match="--frequency-unit must be Hz or kHz"):
        TableOptions(frequency_unit="hertz")
    with pytest.raises(InputError, match="no role is named 'bottom'"):
        TableOptions(columns={"bottom": "a"})


TOOLS = {
    "warbleR": 'selec,View,Channel,start,end,bottom.freq,top.freq,sound.files\n1,"Spectrogram 1",1,0.3,0.7,17,23,a.wav',
    "OpenSoundscape": "audio_file,annotation_file,annotation,start_time,end_time,low_f,high_f\n"
    "a.wav,a.txt,s,0.3,0.7,17000,23000",
    "DeepSqueak": "File,ID,Label,Accepted,Score,Begin Time (s),End Time (s),Call Length (s),"
    "Low Freq (kHz),High Freq (kHz)\nC:\\Detections\\a 2021-03-04  3_15 PM.mat,1,USV,TRUE,0.9,0.3,0.7,0.4,17,23",
    "Kaleidoscope": "INDIR,FOLDER,IN FILE*,CHANNEL,OFFSET,DURATION,Fmin,Fmean,Fmax\n,,a.wav,0,0.3,0.4,17000,2e4,23000",
    "batdetect2": "id,det_prob,start_time,end_time,high_freq,low_freq,class\n0,0.6,0.3,0.7,23000,17000,Nyctalus",
    "BirdNET": f"{RAVEN_HEADER}\tCommon Name\tConfidence\tBegin Path\tFile Offset (s)\n"
    "1\tSpectrogram 1\t1\t60.3\t60.7\t17000\t23000\tWren\t0.9\ta.wav\t0.3",
    "table": "Clip,Onset (ms),Offset (ms),Min freq (kHz),Max freq (kHz)\na.wav,300,700,17,23",
}


@pytest.mark.parametrize("tool", TOOLS)
def test_the_tables_of_other_programs(parse, tool):
    annotation = parse(TOOLS[tool])
    assert annotation.kind.startswith(tool)
    assert limits(annotation)[0] == pytest.approx((0.3, 0.7, 17_000, 23_000))
    assert annotation.calls[0].file == {"batdetect2": "", "DeepSqueak": "a"}.get(tool, "a.wav")


@pytest.mark.parametrize(
    "content",
    [
        "Start (s),End (s),Scientific name,Common name,Confidence,File\n0.3,0.7,Parus major,Great Tit,0.9,a.wav",
        "filepath,start,end,scientific_name,common_name,confidence\na.wav,0.3,0.7,Parus major,Great Tit,0.9",
        "0.3\t0.7\tParus major_Great Tit\t0.91",
        "0.300000\t0.700000\tsong start to end of trill",
        "IN FILE,OFFSET,DURATION,Fc,Dur,Fmax,Fmin\na.wav,0.3,0.4,45,5,60,44",
        "Selection\tBegin Time (s)\tEnd Time (s)\tMax Freq (Hz)\n1\t0.3\t0.7\t3000",
    ],
    ids=["BirdNET csv", "BirdNET R", "BirdNET labels", "label like a header", "means of pulses", "loudest frequency"],
)
def test_tables_that_give_times_alone(parse, content):
    np.testing.assert_allclose(limits(parse(content)), [(0.3, 0.7, np.nan, np.nan)])


def test_a_column_that_might_hold_limits_is_mentioned(parse):
    content = "begin_s,end_s,F1,F2,mass\n0.3,0.7,1700,2300,20\n"
    assert "'F1', 'F2' may hold frequency limits" in parse(content).warnings[0]
    chosen = parse(content, columns={"low": "f1", "high": "F2"})
    assert (limits(chosen), chosen.warnings) == ([(0.3, 0.7, 1700, 2300)], ())


def test_audacity_labels_with_and_without_limits(parse):
    first, second = parse('0.5\t1.25\tsaid "hi\n\\\t1200.5\t4000\n2\t2.5\t\n').calls
    assert (first.box.low_hz, first.box.high_hz, first.columns) == (1200.5, 4000, {"label": 'said "hi'})
    assert (second.selection, second.box.begin_s, np.isnan(second.box.low_hz)) == ("2", 2, True)


def test_file_offset_places_selections_of_a_sequence(parse):
    rows = "1\tSpectrogram 1\t1\t1.23456\t2\t1\t2\ta.wav\t1.235\n2\tSpectrogram 1\t1\t61\t61.5\t1\t2\tb.wav\t1.0\n"
    calls = parse(f"{RAVEN_HEADER}\tBegin File\tFile Offset (s)\n{rows}").calls
    assert [(c.file, c.box.begin_s, c.box.end_s) for c in calls] == [("a.wav", 1.23456, 2), ("b.wav", 1, 1.5)]


def test_a_bad_cell_spoils_only_its_row(parse):
    problems = [call.problem for call in parse(RAVEN.replace("1.25", "1.2x")).calls]
    assert problems == ["table.txt, line 2, End Time (s): '1.2x' is not a number", ""]


@pytest.mark.parametrize("form", ["text", "short text", "binary"])
def test_textgrids_as_praat_saves_them(tmp_path, form):
    grid, path = praat("Create TextGrid", 0, 1, "calls notes marks", "marks"), tmp_path / "José.TextGrid"
    for time_s in (0.3, 0.7):
        praat(grid, "Insert boundary", 1, time_s)
    praat(grid, "Set interval text", 1, 2, 'ŋ "call"')
    praat(grid, f"Save as {form} file", str(path))
    (call,) = read_annotation(path).calls
    assert (call.box.begin_s, call.box.end_s, call.columns) == (0.3, 0.7, {"label": 'ŋ "call"'})

    praat(grid, "Set interval text", 2, 1, "windy")
    praat(grid, f"Save as {form} file", str(path))
    with pytest.raises(InputError, match="calls, notes all have labels; choose one with --tier"):
        read_annotation(path)
    assert read_annotation(path, TableOptions(tier="notes")).calls[0].box.end_s == 1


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
    (contour,) = parse(content, "a.csv").calls
    np.testing.assert_allclose([contour.label_s, contour.label_hz], [[0.1, 0.2, 0.3], [1500.5, 1600, np.nan]])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("Time;Freq\n1;1,500\n2;1,600\n", "'1,500' on line 2 could hold a decimal mark or a thousands separator"),
        ("Time,Freq\n0,1,1500,5\n", "line 2: 4 cells under 2 headings"),
        ("Time,Freq\n0.1,high\n", "'high' is not a number"),
        ("when,what\n1,2\n", "found neither"),
        ("1,0.3,0.7\n", "no headings"),
        (b"PK\x03\x04\x00\x00", "not a text file"),
    ],
)
def test_what_cannot_be_read_is_explained(parse, content, message):
    with pytest.raises(InputError, match=rf"^a\.csv.*{message}"):
        parse(content, "a.csv")


@settings(derandomize=True, max_examples=100, database=None)
@given(st.floats(-1e7, 1e7, allow_subnormal=False), st.sampled_from([".4f", ",.2f", ".6e"]), st.booleans())
def test_numbers_in_either_convention(value, form, comma):
    text = format(value, form)
    written = text.translate(str.maketrans(".,", ",.")) if comma else text
    assert to_number(written, "," if comma else ".") == float(text.replace(",", ""))


@settings(derandomize=True, max_examples=150, database=None, deadline=None)
@given(st.text("aZ éñßø°µ±–“Ωŋ鳥я🐦", max_size=20), st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]))
def test_unicode_text_is_never_taken_for_another_encoding(tmp_path_factory, note, encoding):
    path, text = tmp_path_factory.getbasetemp() / "text.csv", f"start,end,note\n0.1,0.2,{note}\n"
    path.write_bytes(text.encode(encoding))
    assert read_text(path) == text


def test_praat_reads_our_pitchtier_and_we_read_praats(parse, tmp_path):
    parse(pitchtier.render(np.array([0.1, 0.2]), np.array([440.5, 450]), 0.05, 0.3), "ours.PitchTier")
    tier = parselmouth.read(str(tmp_path / "ours.PitchTier"))
    for form in ("text", "short text", "PitchTier spreadsheet", "headerless spreadsheet"):
        praat(tier, f"Write to {form} file", str(tmp_path / "theirs.PitchTier"))
        found = read_contour(tmp_path / "theirs.PitchTier")
        np.testing.assert_allclose([found.label_s, found.label_hz], [[0.1, 0.2], [440.5, 450]])


def test_real_annotations(data):
    folder = data / "annotations"
    for name, count in {"raven_pfc_long-billed_hermit.txt": 11, "spinetail.txt": 18, "XC663885.xml": 5}.items():
        assert len(read_annotation(folder / name).calls) == count
    for path in [*folder.glob("*.txt"), *folder.glob("*.xml")]:
        for call in read_annotation(path).calls:
            assert (call.problem, box_fault(call.box, 1e6, 44_100)) == ("", "")
            assert (len(call.label_hz) > 0) == path.name.startswith(("IC", "raven_pfc"))
    tiers = [read_contour(path).label_hz for path in folder.glob("*.PitchTier")]
    assert np.ptp(tiers, axis=0).tolist() == pytest.approx([0] * 209)
    for pattern, message in (("*.ctr", "where in the recording"), ("*ROCCA.csv", "clock times")):
        with pytest.raises(InputError, match=message):
            read_annotation(next(folder.glob(pattern)))
