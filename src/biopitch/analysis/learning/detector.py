"""Find the calls that one user wants, cut as that user cuts them. ``--like`` and ``--model`` both search so."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from scipy.special import expit, logit

from biopitch.analysis.finding.cutting import Cut
from biopitch.analysis.finding.duplicates import across_scales
from biopitch.analysis.finding.finder import LEAST_SCORE, inside, searched
from biopitch.analysis.finding.found import FoundCall, describe, with_plain_band
from biopitch.analysis.learning.classifier import Classifier, Observation
from biopitch.analysis.learning.cutter import Cutter
from biopitch.analysis.learning.patch import patch_of
from biopitch.analysis.learning.stored import Stored
from biopitch.core.box import EVERY_FREQUENCY, Band, Box
from biopitch.core.sound import Sound
from biopitch.core.span import ALL_TIME, Span
from biopitch.dsp.front_end import Analysis

_LOUD_ENOUGH_DB = 40  # over the background; more says only that the recorder was quiet


class Detector(Stored):
    cutter: Cutter
    classifier: Classifier
    centres_hz: tuple[float, float]  # of the lowest and the highest wanted call

    def find(self, sound: Sound, band: Band = EVERY_FREQUENCY, spans: Sequence[Span] = ALL_TIME) -> Iterator[FoundCall]:
        """As ``finder.find_calls``. The score is the probability that a row is a call and is wanted."""
        analyses = analyses_for(self.cutter, sound, band)
        return inside(across_scales([self._at_one_scale(sound, each, band, spans) for each in analyses]), sound, band)

    def probability(self, sound: Sound, box: Box) -> float:
        """That the call in a given box is wanted; NaN if the sound cannot hold such calls."""
        if sound.rate / 2 <= self.centres_hz[0]:
            return math.nan
        described = described_box(self.cutter, sound, box)
        return float(self.classifier.probability([observe(sound, *described, self.cutter)])[0]) if described else 0.0

    def _at_one_scale(self, sound: Sound, analysis: Analysis, band: Band, spans: Sequence[Span]) -> Iterator[FoundCall]:
        for cut in self.cutter.cuts(analysis, band, spans):
            is_call = float(expit(logit(cut.score) + self.cutter.bias))
            if is_call >= LEAST_SCORE:
                call = with_plain_band(describe(cut, analysis), analysis)
                score = is_call * float(self.classifier.probability([observe(sound, analysis, call, self.cutter)])[0])
                if score >= LEAST_SCORE:
                    yield replace(call, score=score)


def analyses_for(cutter: Cutter, sound: Sound, band: Band = EVERY_FREQUENCY) -> list[Analysis]:
    """The sound at the scales that show the calls; at none if it cannot hold them."""
    shared = Band(*cutter.band).within(band).within(Band(0, sound.rate / 2))
    analyses = searched(sound, EVERY_FREQUENCY) if shared.low_hz < shared.high_hz else []
    return [analysis for analysis in analyses if analysis.scale.name in cutter.scales]


def described_box(cutter: Cutter, sound: Sound, box: Box) -> tuple[Analysis, FoundCall] | None:
    """A given box as if it had been found; None if it lies outside the band that is searched."""
    band = box.band.within(Band(*cutter.band)).within(Band(0, sound.rate / 2))
    analyses = [analysis for analysis in analyses_for(cutter, sound, band) if analysis.scale.touches(band).any()]
    if not analyses:
        return None

    def octaves_suited(analysis: Analysis) -> float:
        low_hz, high_hz = band.within(Band(analysis.scale.low_hz, analysis.scale.high_hz))
        return math.log2(high_hz / low_hz)

    analysis = max(analyses, key=octaves_suited)
    cut = Cut(replace(box, low_hz=band.low_hz, high_hz=band.high_hz), band, score=1.0)
    return analysis, with_plain_band(describe(cut, analysis), analysis)


def observe(sound: Sound, analysis: Analysis, call: FoundCall, cutter: Cutter) -> Observation:
    scale, box = analysis.scale, call.box
    frames = analysis.frames(box.begin_s, box.end_s)
    in_band = scale.touches(Band(*cutter.band))
    loudest = analysis.background_at((frames.start + frames.stop) / 2).loudest[1][in_band].max()
    own = analysis.spectra(frames, 1).mean.mean(0)[scale.touches(call.core)].max()
    return Observation(
        patch=patch_of(sound, box, call.centre_hz),
        above_background_db=round(min(call.above_background_db, _LOUD_ENOUGH_DB), 1),
        below_loudest_db=round(max(0, 10 * math.log10((loudest + 1e-300) / (own + 1e-300))), 1),
    )
