"""FM features of audio files: one row per method, whatever goes wrong."""

import time
import zlib
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from biopitch.analysis.fm import degrade
from biopitch.analysis.fm.analysis import METHODS, prepare, summarise
from biopitch.analysis.fm.frames import Framed
from biopitch.analysis.fm.presence import holds_only_noise
from biopitch.analysis.fm.settings import FEATURES, Analysis
from biopitch.core.arrays import Floats
from biopitch.core.box import Box
from biopitch.core.errors import InputError, describe
from biopitch.io.audio import Recording
from biopitch.io.files import StrPath

COLUMNS = ["file", "method", "status", "reason", *FEATURES, "channel", "sample_rate_hz", "analysed_s"]
Row = dict[str, Any]


class Facts(NamedTuple):
    """What all the rows of one recording share."""

    status: str  # ``ok``, or ``flagged`` if the features should not be taken at face value
    reason: str
    channel: int
    sample_rate_hz: float
    analysed_s: float


def load(
    path: StrPath, settings: Analysis, time_expansion: float | None = None, *, overrule: bool = False
) -> tuple[Floats, Facts]:
    """Decode only the part to analyse. With ``overrule``, ``time_expansion`` holds whatever the file states."""
    recording = Recording(path, time_expansion, overrule=overrule)
    original, channel = recording.read(0, round(settings.max_seconds * recording.rate))
    if np.ptp(original) == 0:
        raise InputError("silent")
    samples = prepare(original, recording.rate, settings)

    flags = []
    top_hz = recording.rate / 2
    if top_hz < settings.high_hz:
        flags.append(f"sample rate too low: the band is cut at {top_hz:g} Hz, short of {settings.high_hz:g} Hz")
    if holds_only_noise(Framed(samples, settings), float(original.var())):
        flags.append(f"nothing but noise between {settings.low_hz:g} and {settings.high_hz:g} Hz")
    is_damaged = bool(recording.damage_in(Box(0, len(original) / recording.rate, channel=channel)))
    return samples, Facts(
        status="flagged" if flags or is_damaged else "ok",
        reason="; ".join(filter(None, [*flags, recording.warning])),
        channel=channel,
        sample_rate_hz=recording.rate,
        analysed_s=len(samples) / settings.sample_rate,
    )


def _versions(samples: Floats, rate: int, file: str, how: Mapping[str, float] | None) -> Iterator[tuple[str, Floats]]:
    yield "none", samples
    if how:
        rng = np.random.default_rng([int(how["seed"]), zlib.crc32(file.encode(errors="replace"))])
        yield "noise", degrade.add_noise(samples, how["noise_dbfs"], rng)
        yield "mp3", degrade.through_mp3(samples, rate, int(how["mp3_kbit_per_s"]))
        yield "reverb", degrade.reverberate(samples, rate, how["reverb_rt60_s"], how["reverb_direct_db"], rng)


def measure(
    path: StrPath,
    file: str,
    methods: Sequence[str],
    settings: Analysis,
    *,
    degradations: Mapping[str, float] | None = None,
    time_expansion: float | None = None,
    overrule: bool = False,
) -> list[Row]:
    """Rows of ``COLUMNS`` with ``degradation`` and ``cpu_s``. The file is decoded once."""
    try:
        samples, facts = load(path, settings, time_expansion, overrule=overrule)
    except InputError as error:
        failure = {"file": file, "status": "failed", "reason": describe(error), "degradation": "none"}
        return [{**failure, "method": method} for method in methods]
    rows = []
    for degradation, version in _versions(samples, settings.sample_rate, file, degradations):
        for method in methods:
            row = {"file": file, "method": method, "degradation": degradation, **facts._asdict()}
            start = time.process_time()
            try:
                # Each method frames the audio anew, so that its time is what it would cost alone.
                row |= summarise(METHODS[method](Framed(version, settings)))
            except InputError as error:
                row |= {"status": "failed", "reason": describe(error)}
            rows.append({**row, "cpu_s": time.process_time() - start})
    return rows
