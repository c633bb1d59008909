"""FM features of audio files: one row per method, whatever goes wrong."""

import time
import zlib
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from biopitch.analysis.fm import degrade
from biopitch.analysis.fm.analysis import METHODS, prepare, summarise
from biopitch.analysis.fm.frames import Framed
from biopitch.analysis.fm.settings import FEATURES, Analysis
from biopitch.core.arrays import Floats
from biopitch.core.errors import InputError, describe
from biopitch.io.audio import Recording
from biopitch.io.files import StrPath

COLUMNS = ["file", "method", "status", "reason", *FEATURES, "channel", "sample_rate_hz", "analysed_s"]


def load(path: StrPath, settings: Analysis, time_expansion: float | None = None) -> tuple[Floats, dict[str, Any]]:
    """Decode only the part to analyse; also return the facts that every row repeats."""
    recording = Recording(path, time_expansion)
    samples, channel = recording.read(0, round(settings.max_seconds * recording.rate))
    if np.ptp(samples) == 0:
        raise InputError("silent")
    samples = prepare(samples, recording.rate, settings)
    facts = {"channel": channel, "sample_rate_hz": recording.rate, "analysed_s": len(samples) / settings.sample_rate}
    if recording.rate / 2 < settings.high_hz:
        reason = f"sample rate too low: the band is cut at {recording.rate / 2:g} Hz, short of {settings.high_hz:g} Hz"
        return samples, {**facts, "status": "flagged", "reason": reason}
    return samples, {**facts, "status": "ok", "reason": ""}


def _versions(samples: Floats, rate: int, file: str, how: Mapping[str, Any] | None) -> Iterator[tuple[str, Floats]]:
    yield "none", samples
    if how:
        rng = np.random.default_rng([how["seed"], zlib.crc32(file.encode(errors="replace"))])
        yield "noise", degrade.add_noise(samples, how["noise_dbfs"], rng)
        yield "mp3", degrade.through_mp3(samples, rate, how["mp3_kbit_per_s"])
        yield "reverb", degrade.reverberate(samples, rate, how["reverb_rt60_s"], how["reverb_direct_db"], rng)


def measure(
    path: StrPath,
    file: str,
    methods: Sequence[str],
    settings: Analysis,
    *,
    degradations: Mapping[str, Any] | None = None,
    time_expansion: float | None = None,
) -> list[dict[str, Any]]:
    """Rows of ``COLUMNS`` with ``degradation`` and ``cpu_s``. The file is decoded once."""
    try:
        samples, facts = load(path, settings, time_expansion)
    except InputError as error:
        failure = {"file": file, "status": "failed", "reason": describe(error), "degradation": "none"}
        return [{**failure, "method": method} for method in methods]
    rows = []
    for degradation, version in _versions(samples, settings.sample_rate, file, degradations):
        for method in methods:
            row = {"file": file, "method": method, "degradation": degradation, **facts}
            start = time.process_time()
            try:
                # Each method frames the audio anew, so that its time is what it would cost alone.
                row |= summarise(METHODS[method](Framed(version, settings)))
            except InputError as error:
                row |= {"status": "failed", "reason": describe(error)}
            rows.append({**row, "cpu_s": time.process_time() - start})
    return rows
