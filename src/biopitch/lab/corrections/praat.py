"""``--contours``: PitchTiers that were edited in Praat become corrections, as edits in the browser do."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from biopitch.core.arrays import Bools, Floats, neighbours
from biopitch.core.box import Box
from biopitch.core.contour import Contour
from biopitch.core.errors import InputError, describe
from biopitch.core.reference import joined
from biopitch.core.span import Span
from biopitch.io.annotations.given import GivenContour, read_given_contours
from biopitch.io.files import digest
from biopitch.lab.corrections import contours
from biopitch.lab.corrections.log import CorrectionLog
from biopitch.lab.corrections.matching import shared_time_s
from biopitch.lab.corrections.placing import Batch, Call, Placed
from biopitch.lab.corrections.records import Correction, Edit
from biopitch.results.archive import NO_FRAMES
from biopitch.results.folder import Results

_SAME_TIME_S = 1e-7  # Praat and our files round times more finely than this
_SAME_BOX = 0.5  # share of their joint time that a tier and its call have in common


def import_pitchtiers(tracked: Results, folder: Path, paths: Sequence[Path]) -> list[str]:
    """Store each PitchTier that differs from its call's contour. Returns what to tell the user.

    Giving a tier again, unchanged, does not undo what was done to its call in the browser since.
    """
    batch = Batch(tracked)
    tiers, notices = read_given_contours(paths, {entry.file: entry.path for entry in tracked.record.recordings})
    log = CorrectionLog(folder)
    by_file = defaultdict(list)
    for tier in tiers:
        by_file[tier.file].append(tier)

    corrections: list[Correction] = []
    imported: dict[str, str] = {}
    with log.locked():
        log.catch_up()
        reviewed, _ = batch.by_recording(log.corrections.values())
        for file, own in by_file.items():
            placed = batch.place(file, reviewed[file])
            taken_by: dict[str, GivenContour] = {}
            for tier in own:
                name = f"{file}: {Path(tier.path).name}"
                content = digest([tier.time_s.tolist(), tier.f0_hz.tolist()])
                is_seen = log.imported.get(name) == content
                try:
                    changes = _changes(batch, placed, tier, is_new=name not in log.imported, is_seen=is_seen)
                except InputError as error:
                    notices.append(f"{tier.path} was not used: {describe(error)}")
                    continue
                for call, correction in changes:
                    if call.row is not None and taken_by.setdefault(call.box.name, tier) is not tier:
                        other = taken_by[call.box.name].path
                        raise InputError(f"{other} and {tier.path} both change {file}, selection {call.box.name}")
                    corrections.append(correction)
                if not is_seen:
                    imported[name] = content
        if imported or corrections:
            log.append(Edit(action="import PitchTiers", corrections=tuple(corrections), imported=imported))
    return [*notices, f"--contours: {len(corrections)} call(s) changed by {len(tiers)} PitchTier(s)"]


def _changes(
    batch: Batch, placed: Placed, tier: GivenContour, *, is_new: bool, is_seen: bool
) -> list[tuple[Call, Correction]]:
    """``is_new`` if no tier of this name was given before, and ``is_seen`` if this very one was."""
    recording, factor = batch.tracked.recording(tier.file), batch.time_expansion(tier.file)
    is_point = np.isfinite(tier.f0_hz)
    time_s, f0_hz = tier.time_s[is_point] / factor, tier.f0_hz[is_point] * factor  # tiers overlay the file as it plays
    if len(time_s) and (time_s[0] < 0 or time_s[-1] > recording.duration_s or f0_hz.max() > recording.rate / 2):
        raise InputError(f"it has points beyond the end or the highest frequency of {tier.file}")
    domain = Box(tier.xmin_s / factor, tier.xmax_s / factor, name=tier.selection or "")

    changes = []
    for call, own in _share_points(batch, placed, tier.file, domain, time_s):
        is_known = call.row is not None or call.correction is not None
        before = batch.contour(call) if is_known else NO_FRAMES
        points = contours.placed(time_s[own], f0_hz[own])
        if (is_seen and call.correction) or contours.is_same(points, before):
            continue
        if is_new and call.row is not None and contours.is_same(points, batch.tracked.contour(call.row)):
            continue  # exported before the call was corrected in the browser, and not touched since
        if not is_known:
            call = replace(call, box=replace(call.box, channel=recording.channel_for(call.box)))
        box = contours.box_around(call.box, points)
        changes.append((call, batch.correct(call, placed, box, contour_of_points(points, before, box))))
    return changes


def _share_points(batch: Batch, placed: Placed, file: str, domain: Box, time_s: Floats) -> list[tuple[Call, Bools]]:
    """The calls that a tier speaks of, each with its points. Its times decide, since a rerun may renumber calls."""
    every_point = np.ones(len(time_s), bool)
    if math.isnan(domain.duration_s) and len(time_s):  # the headerless form states no times of its own
        domain = replace(domain, begin_s=float(time_s[0]), end_s=float(time_s[-1]))

    def share(call: Call) -> float:
        """A tier may have been exported before its call's box was moved."""
        boxes = [call.box] if call.row is None else [call.box, batch.tracked.box(call.row)]
        shared_s = [(shared_time_s(box, domain), box.duration_s) for box in boxes]
        return max(both_s / (own_s + domain.duration_s - both_s) for both_s, own_s in shared_s)

    holding = [call for call in placed.calls if Span(call.box.begin_s, call.box.end_s).holds(time_s).any()]
    alike = [call for call in placed.calls if share(call) >= _SAME_BOX]
    if alike and (domain.name or len(holding) <= 1):
        best = [call for call in alike if share(call) > max(map(share, alike)) - 1e-3]
        named = [call for call in best if call.box.name == domain.name] or best
        if len(named) > 1:
            raise InputError("it fits several calls alike; end its name with .sel-N to say which")
        return [(named[0], every_point)]
    if not len(time_s):
        raise InputError("it has no points, and no call lies at its times")
    if len(holding) == 1:
        box = holding[0].box
        if (box.begin_s - box.duration_s <= time_s[0]) and (time_s[-1] <= box.end_s + box.duration_s):
            return [(holding[0], every_point)]
    if not holding:
        if domain.name:
            raise InputError("no call lies at its times any longer")
        if len(time_s) < 2:
            raise InputError("one point is no contour")
        return [(Call(file, Box(float(time_s[0]), float(time_s[-1])), None, None), every_point)]

    # A tier over a whole recording: each call takes the points in its box.
    shares = [(call, Span(call.box.begin_s, call.box.end_s).holds(time_s)) for call in holding]
    if (np.sum([own for _, own in shares], axis=0) > 1).any():
        raise InputError("it runs through calls that overlap; save one PitchTier for each, as --pitchtiers does")
    return shares


def contour_of_points(points: Contour, before: Contour, box: Box) -> Contour:
    """Frames for a tier's points. Praat draws a line between any two, so it cannot say where the call is silent.

    There is a gap where points were deleted from a dense run, and where the earlier contour had one that
    the user has left alone. Anywhere else, the line between two points is taken as voiced.
    """
    frames_s = contours.fit_to(before, box).time_s
    point_s = points.time_s
    if not len(point_s):
        return contours.placed(frames_s, np.full(len(frames_s), np.nan))
    is_close = joined(point_s, (point_s[:-1] + point_s[1:]) / 2)
    has_close_neighbour = np.append(is_close, False) | np.append(False, is_close)
    is_gap = ~is_close & has_close_neighbour[:-1] & has_close_neighbour[1:]

    confidence = points.confidence
    if len(before.time_s):
        frame = neighbours(point_s, before.time_s)[3]
        is_old = (np.abs(before.time_s[frame] - point_s) < _SAME_TIME_S) & before.voiced[frame]
        n_unvoiced_between = np.diff(np.cumsum(~before.voiced)[frame])
        is_gap |= is_old[:-1] & is_old[1:] & (n_unvoiced_between > (np.diff(frame) - 1) / 2)
        is_unmoved = is_old & np.isclose(before.f0_hz[frame], points.f0_hz, rtol=1e-5)
        confidence = np.where(is_unmoved, before.confidence[frame], np.nan)

    nearest_point_s = point_s[neighbours(frames_s, point_s)[3]]
    between_s = frames_s[np.abs(frames_s - nearest_point_s) > contours.frame_step_s(before, box) / 2]
    is_silent = np.concatenate([[True], is_gap, [True]])[np.searchsorted(point_s, between_s)]
    between_hz = np.where(is_silent, np.nan, np.interp(between_s, point_s, points.f0_hz))
    return contours.join(points._replace(confidence=confidence), contours.placed(between_s, between_hz))
