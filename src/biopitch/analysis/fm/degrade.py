"""The degradations of the robustness experiment."""

import io

import numpy as np
import soundfile as sf
from scipy import fft

from biopitch.core.arrays import Floats
from biopitch.dsp.resample import resample

_MP3_RATE = 48_000


def add_noise(samples: Floats, level_dbfs: float, rng: np.random.Generator) -> Floats:
    """Add white noise whose RMS is ``level_dbfs`` relative to a sample value of 1."""
    return samples + 10 ** (level_dbfs / 20) * rng.standard_normal(len(samples), dtype="f4")


def encode_mp3(samples: Floats, kbit_per_s: int) -> bytes:
    """48 kHz audio at a constant bit rate, from the LAME encoder inside libsndfile."""
    encoded = io.BytesIO()
    level = max(0.0, (320 - kbit_per_s - 0.5) / (320 - 32))  # libsndfile maps 0..1 to 320..32 kbit/s
    sf.write(encoded, samples, _MP3_RATE, format="MP3", bitrate_mode="CONSTANT", compression_level=level)
    return encoded.getvalue()


def through_mp3(samples: Floats, rate: float, kbit_per_s: int) -> Floats:
    """Encode and decode, keeping the frames aligned with the original's."""
    original = resample(samples, rate, _MP3_RATE)
    decoded, _ = sf.read(io.BytesIO(encode_mp3(original, kbit_per_s)), dtype="float32")
    # At low bit rates LAME has no room for its header, and the decoder keeps the coding delay.
    delay = 1105 if len(decoded) != len(original) else 0
    return resample(decoded[delay : delay + len(original)], _MP3_RATE, rate)


def reverberate(samples: Floats, rate: float, rt60_s: float, direct_db: float, rng: np.random.Generator) -> Floats:
    """Add a diffuse tail that decays 60 dB in ``rt60_s`` and is ``direct_db`` weaker than the direct sound."""
    time = np.arange(max(2, round(rt60_s * rate))) / rate
    response = rng.standard_normal(len(time)) * 10 ** (-3 * time / rt60_s)
    response *= 10 ** (-direct_db / 20) / np.linalg.norm(response[1:])
    response[0] = 1
    size = fft.next_fast_len(len(samples) + len(response), real=True)
    return fft.irfft(fft.rfft(samples, size) * fft.rfft(response.astype("f4"), size), size)[: len(samples)]
