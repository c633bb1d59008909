"""review.html, with its real pictures and sound."""

import base64
import io
import re

import numpy as np
import pandas as pd
import pytest
import soundfile as sf
from helpers import noise, tone
from PIL import Image

from biopitch.core.errors import InputError
from biopitch.core.sound import Sound
from biopitch.lab.corrections.contours import placed
from biopitch.lab.review_page import choose_calls, review_page

RATE, F0_HZ = 192_000, 32_000


def calls_of(n_calls, **columns):
    usual = {"file": "bat.wav", "selection": np.arange(1, n_calls + 1).astype(str), "status": "ok", "reason": ""}
    usual |= {"review": "", "reliability": np.linspace(0.1, 1, n_calls), "f0_median_hz": F0_HZ}
    return pd.DataFrame(usual | {"begin_s": 0.01, "end_s": 0.03, "low_hz": np.nan, "high_hz": np.nan} | columns)


def page_of(calls, sound_of=None):
    samples = noise(0.04, RATE) + np.pad(tone(F0_HZ, 0.02, RATE, partials=(1,)), round(0.01 * RATE))
    contour = placed(np.linspace(0.01, 0.03, 40), np.full(40, float(F0_HZ)))
    sound = Sound.from_samples(samples, RATE)
    return review_page(calls, "The methods.", lambda row: contour, sound_of or (lambda row: sound))


def embedded(page, kind):
    return [io.BytesIO(base64.b64decode(text)) for text in re.findall(f'data:{kind};base64,([^"]+)', page)]


def test_the_contour_lies_on_the_call_and_a_bat_can_be_heard():
    page = page_of(calls_of(1, file="<b>bat</b>.wav"))
    assert "&lt;b&gt;bat" in page and "draws all 1 calls" in page and "http" not in re.sub(r'data:[^"]+', "", page)
    grey = np.array(Image.open(embedded(page, "image/jpeg")[0]))
    contour_y = float(re.search(r'class="contour" d="M[\d.]+,([\d.]+)', page)[1])
    assert grey[:, grey.shape[1] // 2].argmin() / len(grey) == pytest.approx(contour_y / 220, abs=0.01)
    samples, rate = sf.read(embedded(page, "audio/mpeg")[0])
    assert np.abs(np.fft.rfft(samples)).argmax() * rate / len(samples) == pytest.approx(2000, abs=5)
    assert "16 times slower" in page


def test_a_large_batch_gives_a_small_page_that_says_what_it_leaves_out():
    calls = calls_of(10_000)
    calls.loc[:199, "reason"] = "faint"
    calls.loc[9999, "reason"] = "octave in doubt"  # the most reliable call of all
    page = page_of(calls)
    assert len(embedded(page, "image/jpeg")) == len(embedded(page, "audio/mpeg")) == 100
    assert len(page) < 3e6
    assert "<h3>bat.wav, selection 10000</h3>" in page
    assert re.search(r"draws 100 calls and leaves out 9900,\s+141 of them flagged", page)
    assert page.count("<td>faint</td>") == 141


def test_a_batch_of_100_is_drawn_whole_whatever_is_flagged():
    for n_flagged in (0, 50, 95):
        calls = calls_of(100, reason=["faint"] * n_flagged + [""] * (100 - n_flagged))
        assert sorted(row for part in choose_calls(calls) for row in part) == list(range(100))


def test_reviewed_calls_no_calls_and_lost_recordings_make_a_page():
    def gone(row):
        raise InputError("bat.wav cannot be found")

    calls = calls_of(2, status=["ok", "rejected"], review=["corrected", "rejected"], reliability=np.nan)
    page = page_of(calls, gone)
    assert "cannot be found" in page and "Corrected" in page and "Rejected calls are not drawn" in page
    assert "No calls." in page_of(calls_of(0))
