"""What goes into an archive comes out of it, or else the damage is seen."""

import io

import numpy as np
import pytest

from biopitch.core.contour import Contour
from biopitch.results.archive import Archive, ArchiveWriter, DamagedArchiveError, Findings


def archived(rows, contours):
    content = io.BytesIO()
    with ArchiveWriter(content) as writer:
        for cells, contour in zip(rows, contours, strict=True):
            writer.add_row(cells, contour)
        writer.finish(Findings(duration_s=3.0))
    return content.getvalue()


def random_contour(random, n_frames):
    """From infrasound to ultrasound, and up to a week into a recording, with the digits of contours.csv."""
    time_s = np.sort(random.uniform(0, 7 * 86_400, n_frames)).round(8)
    f0_hz = np.where(random.random(n_frames) < 0.2, np.nan, 10 ** random.uniform(0, 5.5, n_frames)).round(3)
    confidence = np.where(random.random(n_frames) < 0.2, np.nan, random.random(n_frames)).round(4)
    return Contour(time_s, f0_hz, confidence, np.isfinite(f0_hz) & (random.random(n_frames) < 0.7))


def test_rows_and_contours_come_back_exactly_across_blocks():
    random = np.random.default_rng(0)
    contours = [random_contour(random, random.integers(0, 6)) for _ in range(300)]
    rows = [
        {"status": "ok" if row % 3 else "failed", "reason": f'é\t"{row}"\n', "end_s": row / 7} for row in range(300)
    ]
    rows[200]["score"] = 0.5
    archive = Archive(archived(rows, contours))
    names = ["reason", "end_s", "score"]
    assert archive.columns([*names, "absent"]) == {name: [row.get(name) for row in rows] for name in names}
    for row in random.permutation(300):
        np.testing.assert_equal(archive.contour(row), contours[row])
    assert archive.findings == Findings(duration_s=3.0, n_rows=300, n_measured=200)


def test_any_changed_or_missing_byte_is_seen():
    whole = archived([{"status": "ok"}], [random_contour(np.random.default_rng(0), 3)])
    for at in range(len(whole)):
        for damaged in (whole[:at], whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :]):
            with pytest.raises(DamagedArchiveError):
                Archive(damaged).columns(["status"])
