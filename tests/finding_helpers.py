"""Synthetic scenes for the finder, and the boxes that it gives them."""

import numpy as np
from helpers import noise, tone

from biopitch.analysis.finding.finder import find_calls
from biopitch.analysis.learning.fit_detector import learn_detector
from biopitch.analysis.learning.marks import Marks
from biopitch.core.box import Band, Box
from biopitch.core.sound import Sound

RATE = 22050


def note(f0_hz, seconds, rate=RATE, partials=(1,), glide_oct=0.0):
    contour = f0_hz * 2 ** (glide_oct * np.linspace(-0.5, 0.5, round(seconds * rate)))
    samples = tone(contour, seconds, rate, partials)
    return samples * np.minimum(1, 10 * np.sin(np.linspace(0, np.pi, len(samples)))).astype("f4")


def scene(seconds, notes, rate=RATE, level=0.002):
    """Faint noise with each (begin, samples) added."""
    samples = noise(seconds, rate, level)
    for begin_s, call in notes:
        samples[round(begin_s * rate) :][: len(call)] += call
    return samples


def calls_in(samples, rate=RATE, fmin=None, fmax=None, like=None):
    sound, band = Sound.from_samples(np.asarray(samples, "f4"), rate), Band.between(fmin, fmax)
    return list(like.find(sound, band) if like else find_calls(sound, band))


def boxes(samples, rate=RATE, **options):
    return [call.box for call in calls_in(samples, rate, **options)]


def times(found):
    return np.array([(box.begin_s, box.end_s) for box in found]).reshape(-1, 2)


def assert_spans(found, begins_s, seconds, within):
    np.testing.assert_allclose(times(found), [(begin, begin + seconds) for begin in begins_s], atol=within)


def marks_of(samples, wanted, unwanted=(), name="a.wav"):
    sound = Sound.from_samples(samples, RATE)
    return Marks(name, lambda: sound, [Box(*span) for span in wanted], [Box(*span) for span in unwanted])


def like_those(samples, spans):
    return learn_detector([marks_of(samples, spans)])
