import errno
import io
import struct
import subprocess
import sys
import tracemalloc
from pathlib import Path

import av
import guano
import numpy as np
import pandas as pd
import pytest
import soundfile as sf
from helpers import noise, tone

from biopitch.core.box import Box
from biopitch.core.errors import InputError, is_machine_failure
from biopitch.io import decoder
from biopitch.io.audio import Recording
from biopitch.io.files import AUDIO_SUFFIXES, find_files

RATE = 32_000
SAMPLES = tone(440, 2, RATE)
# Long enough for several blocks, with sudden onsets, which make codecs change their window.
LONG = tone(np.linspace(400, 900, 14 * RATE), 14, RATE) * (np.arange(14 * RATE) % 9000 < 5000) + noise(14, RATE)
PCM = (SAMPLES * 2**15).astype("<i2").tobytes()


def chunk(name, content, size=None):
    return name + struct.pack("<I", len(content) if size is None else size) + content + bytes(len(content) % 2)


def wav_header(size, *, kind=b"RIFF", before=b"", channels=1):
    layout = chunk(b"fmt ", struct.pack("<HHIIHH", 1, channels, RATE, 2 * channels * RATE, 2 * channels, 16))
    if kind == b"RF64":
        layout, size = chunk(b"ds64", struct.pack("<QQQI", size + 72, size, size // 2, 0)) + layout, 2**32 - 1
    return kind + struct.pack("<I", min(size + 36, 2**32 - 1)) + b"WAVE" + layout + before + chunk(b"data", b"", size)


def guan(*fields):
    return chunk(b"guan", "\n".join(["GUANO|Version: 1.0", *fields]).encode())


def wamd(factor):
    return chunk(b"wamd", struct.pack("<HI", 1, 3) + b"SM4" + struct.pack("<HIH", 0x0F, 2, factor))


def encode(path, codec, container=None):
    with av.open(str(path), "w", format=container) as file:
        stream = file.add_stream(codec, rate=RATE, layout="mono")
        stream.bit_rate = 96_000
        frame = av.AudioFrame.from_ndarray(LONG[None], format="flt", layout="mono")
        frame.sample_rate, frame.pts = RATE, 0
        file.mux([*stream.encode(frame), *stream.encode(None)])


def whole(path):
    return Recording(path).read()[0]


@pytest.mark.parametrize(
    ("kind", "subtype"),
    [
        *((kind, None) for kind in ("WAV", "RF64", "W64", "FLAC", "MP3", "OGG", "AIFF", "CAF")),
        *(("FLAC", "PCM_24"), ("AIFF", "PCM_U8"), ("WAV", "ULAW"), ("WAV", "IMA_ADPCM")),
    ],
)
def test_formats_are_read_by_content_and_any_part_is_what_libsndfile_decodes(tmp_path, capfd, kind, subtype):
    path = tmp_path / ("José.wav" if kind == "MP3" else "José.mp3")
    sf.write(path, LONG, RATE, subtype, format=kind)
    expected = sf.read(io.BytesIO(path.read_bytes()), dtype="f4")[0]
    capfd.readouterr()
    recording = Recording(path)
    assert (recording.rate, recording.n_samples) == (RATE, len(expected))
    for start, stop in [(400_000, len(expected)), (262_000, 263_000), (0, 140_000), (130_000, 400_000)]:
        tolerance = 5e-3 if subtype == "IMA_ADPCM" else 1e-5  # its decoders round differently
        np.testing.assert_allclose(recording.sound(1).read(start, stop), expected[start:stop], atol=tolerance)
    assert (recording.warning, capfd.readouterr().err) == ("", "")


@pytest.mark.parametrize(("name", "codec"), [("a.m4a", "aac"), ("a.m4a", "alac"), ("a.wv", "wavpack")])
def test_a_phones_recording_keeps_its_times_whichever_part_is_read_first(tmp_path, name, codec):
    encode(tmp_path / name, codec)
    samples = whole(tmp_path / name)
    assert np.corrcoef(samples[: len(LONG)], LONG)[0, 1] > 0.99
    np.testing.assert_array_equal(Recording(tmp_path / name).sound(1).read(400_000, 410_000), samples[400_000:410_000])


def test_a_format_without_exact_timestamps_is_read_in_any_order(tmp_path):
    encode(tmp_path / "a.wma", "wmav2")
    samples, sound = whole(tmp_path / "a.wma"), Recording(tmp_path / "a.wma").sound(1)
    for start in (400_000, 140_000, 270_000):
        np.testing.assert_array_equal(sound.read(start, start + 1000), samples[start : start + 1000])


def test_the_last_box_of_an_mp3_decodes_no_more_than_an_early_one(tmp_path, monkeypatch):
    sf.write(tmp_path / "a.mp3", LONG, RATE)
    content = (tmp_path / "a.mp3").read_bytes()
    (tmp_path / "a.mp3").write_bytes(content[content.index(content[:2], 200) :] * 20)
    sound, packets, counts = Recording(tmp_path / "a.mp3").sound(1), decoder._packets, []

    def counted(container):
        for packet in packets(container):
            counts[-1] += 1
            yield packet

    monkeypatch.setattr(decoder, "_packets", counted)
    for start in (200_000, 8_700_000, 8_700_500):
        counts.append(0)
        sound.read(start, start + 1000)
    assert counts == [pytest.approx(130, abs=5), pytest.approx(counts[0], abs=1), 0]


def test_memory_does_not_grow_with_the_part_already_read(tmp_path):
    with (tmp_path / "a.wav").open("wb") as file:
        file.write(wav_header(2**28))
        file.truncate(44 + 2**28)
    sound = Recording(tmp_path / "a.wav").sound(1)
    tracemalloc.start()
    for start in range(0, sound.n_samples, 2**18):
        sound.read(start, start + 2**18)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 72 * 2**20


def test_changing_what_was_read_does_not_change_the_next_read(tmp_path):
    sf.write(tmp_path / "a.wav", SAMPLES, RATE, "FLOAT")
    sound = Recording(tmp_path / "a.wav").sound(1)
    sound.read(0, 100)[:] = 9
    np.testing.assert_array_equal(sound.read(0, 100), SAMPLES[:100])


def test_a_wav_needs_no_ffmpeg(tmp_path):
    sf.write(tmp_path / "a.wav", SAMPLES, RATE)
    script = "import sys; from biopitch.io.audio import Recording as R; R('a.wav').read(); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True).split()
    assert not {"av", "pandas", "scipy"} & set(modules)


def test_a_variable_rate_mp3_without_a_header_is_read_to_its_end(tmp_path):
    samples = np.concatenate([np.random.default_rng(0).normal(0, 0.2, 44_100), tone(440, 10, 44_100)])
    sf.write(tmp_path / "a.mp3", samples, 44_100, bitrate_mode="VARIABLE", compression_level=0.2)
    content = (tmp_path / "a.mp3").read_bytes()
    (tmp_path / "a.mp3").write_bytes(content[content.index(content[:2], 200) :])
    assert sf.info(tmp_path / "a.mp3").duration < 8
    recording = Recording(tmp_path / "a.mp3")
    assert (recording.duration_s, recording.warning) == (pytest.approx(11, abs=0.1), "")


@pytest.mark.parametrize("padding", [1, 3000, 40_000])
def test_padding_after_an_mp3s_tag_changes_nothing(tmp_path, padding):
    sf.write(tmp_path / "clean.mp3", LONG, RATE)
    tag = b"ID3\3\0\0\0\0\0\x0a" + bytes(10)
    (tmp_path / "padded.mp3").write_bytes(tag + bytes(padding) + (tmp_path / "clean.mp3").read_bytes())
    np.testing.assert_array_equal(whole(tmp_path / "padded.mp3"), whole(tmp_path / "clean.mp3"))


@pytest.mark.parametrize("kind", ["WAV", "RF64", "W64", "FLAC", "MP3", "OGG", "AIFF"])
def test_a_file_cut_short_is_read_to_its_real_end_and_reported(tmp_path, kind):
    sf.write(tmp_path / "whole", LONG, RATE, format=kind)
    content = (tmp_path / "whole").read_bytes()
    (tmp_path / "cut").write_bytes(content[: len(content) * 6 // 10])
    recording = Recording(tmp_path / "cut")
    assert 6 < recording.duration_s < 9
    np.testing.assert_array_equal(recording.read()[0][:-2304], whole(tmp_path / "whole")[: recording.n_samples - 2304])
    assert "cut short" in recording.warning


@pytest.mark.parametrize("kind", ["FLAC", "OGG"])
def test_damage_inside_a_file_is_reported_and_does_not_shift_what_follows(tmp_path, kind):
    sf.write(tmp_path / "whole", LONG, RATE, format=kind)
    content = bytearray((tmp_path / "whole").read_bytes())
    content[len(content) // 2 : len(content) // 2 + 2000] = bytes(2000)
    (tmp_path / "damaged").write_bytes(content)
    recording = Recording(tmp_path / "damaged")
    np.testing.assert_array_equal(recording.read()[0][-4 * RATE :], whole(tmp_path / "whole")[-4 * RATE :])
    assert "cannot be decoded" in recording.warning
    assert "cannot be decoded" in recording.damage_in(Box(0, recording.duration_s))


def test_files_joined_end_to_end_are_read_through_or_reported(tmp_path):
    def joined(kind, second_rate):
        parts = [io.BytesIO(), io.BytesIO()]
        for part, rate in zip(parts, (RATE, second_rate), strict=True):
            sf.write(part, LONG[: 6 * RATE], rate, format=kind)
        (tmp_path / "joined").write_bytes(b"".join(part.getvalue() for part in parts))
        return Recording(tmp_path / "joined")

    for kind in ("MP3", "OGG"):
        assert joined(kind, RATE).duration_s == pytest.approx(12, abs=0.15)
        assert joined(kind, 44_100).warning


@pytest.mark.parametrize("stated", [0, 2 * len(SAMPLES), len(SAMPLES) // 2])
def test_a_flacs_stated_length_is_not_trusted(tmp_path, stated):
    sf.write(tmp_path / "a.flac", SAMPLES, RATE)
    content = bytearray((tmp_path / "a.flac").read_bytes())
    content[22:26] = struct.pack(">I", stated)
    (tmp_path / "a.flac").write_bytes(content)
    np.testing.assert_allclose(whole(tmp_path / "a.flac"), SAMPLES, atol=1e-4)


@pytest.mark.parametrize("stated", [0, 1000, 2**31 - 1, 2**32 - 1])
@pytest.mark.parametrize(("kind", "after"), [(b"RIFF", b""), (b"RIFF", guan("TE: 1")), (b"RF64", b"")], ids=range(3))
def test_an_unfinished_wav_is_read_to_its_end_and_reported(tmp_path, stated, kind, after):
    (tmp_path / "a.wav").write_bytes(wav_header(stated, kind=kind) + PCM + after)
    recording = Recording(tmp_path / "a.wav")
    np.testing.assert_allclose(recording.read()[0], SAMPLES, atol=1e-4)
    assert "unfinished" in recording.warning


@pytest.mark.parametrize(("kind", "subtype"), [("WAVEX", "PCM_24"), ("WAV", "FLOAT"), ("WAV", "PCM_U8")])
def test_an_unfinished_wav_of_any_kind_equals_the_finished_one(tmp_path, kind, subtype):
    sf.write(tmp_path / "a.wav", LONG[:, None] * [0, 0.5, 1], RATE, subtype, format=kind)
    content = bytearray((tmp_path / "a.wav").read_bytes())
    struct.pack_into("<I", content, content.index(b"data") + 4, 1200)
    (tmp_path / "b.wav").write_bytes(content)
    np.testing.assert_array_equal(whole(tmp_path / "b.wav"), whole(tmp_path / "a.wav"))


@pytest.mark.parametrize(
    "after", [chunk(b"LIST", b"odd"), chunk(b"Xyz1", b"any"), b"TAG" + bytes(125), b"\0"], ids=range(4)
)
def test_metadata_after_the_audio_is_not_audio(tmp_path, after):
    (tmp_path / "a.wav").write_bytes(wav_header(len(PCM)) + PCM + after)
    recording = Recording(tmp_path / "a.wav")
    assert (recording.n_samples, recording.warning) == (len(SAMPLES), "")


@pytest.mark.parametrize(("after", "factor"), [(b"", 1), (guan("TE: 10"), 10)], ids=range(2))
def test_a_wav_whose_size_wrapped_at_4_gb_is_read_to_its_end(tmp_path, after, factor):
    with (tmp_path / "a.wav").open("wb") as file:  # sparse, so it takes no room
        file.write(wav_header(len(PCM)))
        file.seek(44 + 2**32)
        file.write(PCM + after)
    recording = Recording(tmp_path / "a.wav")
    assert (recording.n_samples, recording.time_expansion) == (2**31 + len(SAMPLES), factor)
    np.testing.assert_allclose(recording.read(2**31)[0], SAMPLES, atol=1e-4)
    (tmp_path / "a.wav").unlink()


def test_guano_as_its_library_writes_it_gives_the_true_rate(tmp_path):
    sf.write(tmp_path / "a.wav", SAMPLES, RATE)
    metadata = guano.GuanoFile(str(tmp_path / "a.wav"))
    metadata["GUANO|Version"], metadata["TE"], metadata["Samplerate"] = "1.0", 10, 320_000
    metadata.write(make_backup=False)
    assert (Recording(tmp_path / "a.wav").rate, Recording(tmp_path / "a.wav").duration_s) == (320_000, 0.2)
    assert Recording(tmp_path / "a.wav", 2, overrule=True).rate == 64_000


EXPANSIONS = {
    "stated": (guan("TE: 10"), None, 10),
    "stated against the option": (guan("TE: 1"), 10, 1),
    "unstated": (guan("Make: A", "Samplerate: 32000"), 10, 10),
    "already applied": (guan("TE: 10", "Samplerate: 32000"), None, 1),
    "untidy": (guan("Timestamp: today", "Note: two", "lines", "TE: 10.0\r"), None, 10),
    "wamd after guan": (guan("Make: A") + wamd(8), None, 8),
    "guan after wamd": (wamd(8) + guan("TE: 10"), None, 10),
    "resampled": (guan("Samplerate: 44100"), None, 1),
    "only a rate": (guan("Samplerate: 320000"), None, None),
    "contradiction": (guan("TE: 10", "Samplerate: 256000"), None, None),
    "contradiction settled": (guan("TE: 10", "Samplerate: 256000"), 8, 8),
}


@pytest.mark.parametrize("case", EXPANSIONS)
@pytest.mark.parametrize("place", ["before", "after", "RF64"])
def test_time_expansion_is_settled_or_refused(tmp_path, capfd, case, place):
    metadata, option, factor = EXPANSIONS[case]
    before, after = (metadata, b"") if place == "before" else (b"", metadata)
    header = wav_header(len(PCM), kind=b"RF64" if place == "RF64" else b"RIFF", before=before)
    (tmp_path / "a.wav").write_bytes(header + PCM + after)
    if factor is None:
        with pytest.raises(InputError, match=r"a\.wav: .*--time-expansion"):
            Recording(tmp_path / "a.wav", option)
    else:
        recording = Recording(tmp_path / "a.wav", option)
        assert (recording.rate, recording.n_samples, recording.warning) == (RATE * factor, len(SAMPLES), "")
    assert capfd.readouterr().err == ""


def test_pettersson_metadata_is_silenced_but_keeps_its_place(tmp_path):
    content = bytearray(wav_header(len(PCM)) + PCM)
    content[0xF0:0xF5] = b"D500X"
    (tmp_path / "a.wav").write_bytes(content)
    np.testing.assert_allclose(whole(tmp_path / "a.wav"), [0] * 490 + SAMPLES[490:].tolist(), atol=1e-4)


@pytest.mark.parametrize(
    ("gains", "asked", "used"), [((0, 1), None, 2), ((1, -1), None, 1), ((0, 1), 1, 2), ((0.5, 1), 1, 1)]
)
def test_channels_are_chosen_not_mixed(tmp_path, gains, asked, used):
    sf.write(tmp_path / "a.wav", SAMPLES[:, None] * gains, RATE, "FLOAT")
    samples, channel = Recording(tmp_path / "a.wav").read(channel=asked)
    assert channel == used
    np.testing.assert_allclose(samples, SAMPLES * gains[used - 1])


@pytest.mark.parametrize(
    ("box", "channel"),
    [
        (Box(0.2, 0.8, 2500, 3500), 1),
        (Box(0.2, 0.8, 30, 100), 2),
        (Box(0.2, 0.8, 7000, 9000), 3),
        (Box(1.2, 1.8, 2500, 3500), 3),
        (Box(0.2, 0.8), 3),
        (None, 3),
    ],
)
def test_the_channel_is_the_one_with_most_sound_in_the_box_and_wind_does_not_count(tmp_path, box, channel):
    def whistle(f0_hz, gain):
        return gain * tone(f0_hz, 1, RATE, partials=(1,))

    first = np.concatenate([whistle(3000, 0.1), whistle(3000, 0)])
    rumble = np.concatenate([whistle(55, 4)] * 2)
    third = np.concatenate([whistle(8000, 0.5), whistle(3000, 0.1)])
    sf.write(tmp_path / "a.wav", np.column_stack([first, rumble, third]) + noise(2, RATE, 1e-4)[:, None], RATE)
    assert Recording(tmp_path / "a.wav").channel_for(box) == channel


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "empty"),
        (b"not audio at all", "not an audio format"),
        (b"RIFF\0\0\0\0WAVEfmt ", "not an audio format"),
        (wav_header(0), "no samples"),
        (b"ffconcat version 1.0\nfile b.wav\n", "not an audio format"),
    ],
    ids=range(5),
)
def test_bad_content_is_the_inputs_fault(tmp_path, content, message):
    sf.write(tmp_path / "b.wav", SAMPLES, RATE)
    (tmp_path / "a.wav").write_bytes(content)
    with pytest.raises(InputError, match=rf"^a\.wav: .*{message}") as caught:
        whole(tmp_path / "a.wav")
    assert not is_machine_failure(caught.value)


@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_a_sample_that_is_not_a_number_spoils_only_the_call_that_holds_it(tmp_path, bad):
    samples = np.full((80_000, 2), 0.25, "f4")
    samples[40_000, 1] = bad
    sf.write(tmp_path / "a.wav", samples, 8000, "FLOAT")
    recording = Recording(tmp_path / "a.wav")
    assert "0.000125 s from 5 s on" in recording.damage_in(Box(4, 6, channel=2))
    assert recording.damage_in(Box(4, 6))
    for sound_box in (Box(4, 5), Box(5.001, 6), Box(4, 6, channel=1)):
        assert recording.damage_in(sound_box) == ""
    assert recording.sound(2).read(39_999, 40_002).tolist() == [0.25, 0, 0.25]
    assert "damaged file: 0.000125 s from 5 s on" in recording.warning


def test_a_wav_without_samples_is_refused(tmp_path):
    sf.write(tmp_path / "a.wav", np.empty(0), 8000)
    with pytest.raises(InputError, match=r"a\.wav: no samples"):
        Recording(tmp_path / "a.wav")


def test_a_file_that_vanishes_or_shrinks_is_the_machines_fault(tmp_path):
    sf.write(tmp_path / "a.wav", LONG, RATE)
    recording = Recording(tmp_path / "a.wav")
    (tmp_path / "a.wav").write_bytes(b"")
    for read in (recording.read, lambda: Recording(tmp_path / "gone.wav")):
        with pytest.raises(OSError) as caught:
            read()
        assert is_machine_failure(caught.value)


@pytest.mark.parametrize("kind", ["MP3", "FLAC", "OGG"])
@pytest.mark.parametrize("drops_out", ["before the length", "before the read"])
def test_a_drive_that_drops_out_is_not_taken_for_the_end_of_a_file(tmp_path, monkeypatch, kind, drops_out):
    class Drive(io.FileIO):
        is_gone = False

        def read(self, size=-1):
            if Drive.is_gone:
                raise OSError(errno.EIO, "Input/output error")
            return super().read(size)

    sf.write(tmp_path / "a", np.tile(LONG, 3), RATE, format=kind)
    monkeypatch.setattr(Path, "open", lambda path, mode: Drive(path))
    recording = Recording(tmp_path / "a")
    if drops_out == "before the read":
        assert recording.n_samples
    Drive.is_gone = True
    with pytest.raises(OSError) as caught:
        recording.read(500_000, 900_000)
    assert is_machine_failure(caught.value)


def test_libsndfile_is_given_the_path_as_text_which_windows_reads_as_unicode(tmp_path, monkeypatch):
    sf.write(tmp_path / "José.wav", SAMPLES, RATE)
    given, sound_file = [], sf.SoundFile
    monkeypatch.setattr(sf, "SoundFile", lambda name: given.append(name) or sound_file(name))
    Recording(tmp_path / "José.wav")
    assert given == [str(tmp_path / "José.wav")]


def test_finding_files(tmp_path):
    for name in ("a/x.WAV", "b/x.WAV", "a/._x.WAV", "__MACOSX/a/x.wav", "notes.txt", "c.m4a"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "a" / "loop").symlink_to(tmp_path)
    assert find_files(tmp_path, AUDIO_SUFFIXES) == ["a/x.WAV", "b/x.WAV", "c.m4a"]


def test_real_odd_files_have_their_decoded_length(data, capfd):
    for row in pd.read_csv(data / "odd-audio" / "manifest.csv").itertuples():
        recording = Recording(data / "odd-audio" / row.file)
        assert recording.duration_s == pytest.approx(row.duration_s, abs=1e-3)
        assert recording.read()[0].std() > 1e-4
        assert recording.warning == ""
    assert capfd.readouterr().err == ""
