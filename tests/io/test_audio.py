import guano
import numpy as np
import pandas as pd
import pytest
import soundfile as sf
from helpers import tone

from biopitch.core.errors import InputError
from biopitch.io.audio import Recording
from biopitch.io.files import AUDIO_SUFFIXES, find_files

SAMPLES = tone(440, 2, 32_000)


@pytest.mark.parametrize("kind", ["WAV", "FLAC", "MP3", "OGG", "AIFF"])
def test_formats_are_read_by_content_and_parts_match_the_whole(tmp_path, kind):
    path = tmp_path / ("misnamed.wav" if kind == "MP3" else "misnamed.mp3")
    sf.write(path, SAMPLES, 32_000, format=kind)
    recording = Recording(path)
    whole, _ = recording.read()
    assert (recording.rate, recording.n_samples) == (32_000, 64_000)
    assert np.corrcoef(whole, SAMPLES)[0, 1] > 0.99
    np.testing.assert_allclose(recording.read(41_234, 50_000)[0], whole[41_234:50_000], atol=1e-5)


@pytest.mark.parametrize(
    ("gains", "asked", "used"), [((0, 1), None, 2), ((1, -1), None, 1), ((0, 1), 1, 2), ((0.5, 1), 1, 1)]
)
def test_channels_are_chosen_not_mixed(tmp_path, gains, asked, used):
    sf.write(tmp_path / "a.wav", SAMPLES[:, None] * gains, 32_000, "FLOAT")
    samples, channel = Recording(tmp_path / "a.wav").read(channel=asked)
    assert channel == used
    np.testing.assert_allclose(samples, SAMPLES * gains[used - 1])


def test_a_variable_rate_mp3_without_a_header_is_read_to_its_end(tmp_path):
    samples = np.concatenate([np.random.default_rng(0).normal(0, 0.2, 44_100), tone(440, 10, 44_100)])
    sf.write(tmp_path / "a.mp3", samples, 44_100, bitrate_mode="VARIABLE", compression_level=0.2)
    content = (tmp_path / "a.mp3").read_bytes()
    (tmp_path / "a.mp3").write_bytes(content[content.index(content[:2], 200) :])
    assert sf.info(tmp_path / "a.mp3").duration < 8
    assert Recording(tmp_path / "a.mp3").duration_s == pytest.approx(11, abs=0.1)


def test_guano_gives_the_true_rate(tmp_path):
    sf.write(tmp_path / "a.wav", SAMPLES, 32_000)
    metadata = guano.GuanoFile(str(tmp_path / "a.wav"))
    metadata["GUANO|Version"], metadata["TE"], metadata["Samplerate"] = "1.0", 10, 320_000
    metadata.write(make_backup=False)
    assert (Recording(tmp_path / "a.wav").rate, Recording(tmp_path / "a.wav").duration_s) == (320_000, 0.2)
    assert Recording(tmp_path / "a.wav", time_expansion=2).rate == 64_000


def test_pettersson_metadata_is_not_heard_as_a_click(tmp_path):
    sf.write(tmp_path / "a.wav", np.zeros(2000), 500_000)
    content = bytearray((tmp_path / "a.wav").read_bytes())
    content[0xF0:0xF5] = b"D500X"
    (tmp_path / "a.wav").write_bytes(content)
    assert Recording(tmp_path / "a.wav").read()[0].tolist() == [0] * 1510


def test_samples_that_are_not_numbers_are_refused(tmp_path):
    sf.write(tmp_path / "a.wav", [0, np.nan], 8000, "FLOAT")
    with pytest.raises(InputError, match=r"a\.wav: some samples are not numbers"):
        Recording(tmp_path / "a.wav").read()


def test_finding_files(tmp_path):
    for name in ("a/x.WAV", "b/x.WAV", "a/._x.WAV", "__MACOSX/a/x.wav", "notes.txt", "c.m4a"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "a" / "loop").symlink_to(tmp_path)
    assert find_files(tmp_path, AUDIO_SUFFIXES) == ["a/x.WAV", "b/x.WAV", "c.m4a"]


def test_real_odd_files_have_their_decoded_length(data):
    for row in pd.read_csv(data / "odd-audio" / "manifest.csv").itertuples():
        recording = Recording(data / "odd-audio" / row.file)
        assert recording.duration_s == pytest.approx(row.duration_s, abs=1e-3)
        assert recording.read()[0].std() > 1e-4
