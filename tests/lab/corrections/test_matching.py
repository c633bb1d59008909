"""Knowing a reviewed call again after a rerun."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from biopitch.core.span import Span
from biopitch.lab.corrections import matching
from biopitch.lab.corrections.contours import placed
from biopitch.lab.corrections.records import Correction, RecordingId, StoredBox, StoredContour, TrackedCall


def match(calls, corrections, time_expansion, notes=None):
    """``notes`` gives the voiced stretches of the calls that are not voiced throughout, by position."""

    def notes_of(position):
        box = calls[position].box
        return [Span(*note) for note in (notes or {}).get(position, [(box.begin_s, box.end_s)])]

    return matching.match(calls, corrections, time_expansion, notes_of)


def found(begin_s, end_s, f0_hz=1000.0, band=(500, 3000), name="1", channel=1, was_found=True):
    box = StoredBox(begin_s=begin_s, end_s=end_s, low_hz=band[0], high_hz=band[1], channel=channel)
    return TrackedCall(box=box, selection=name, f0_median_hz=f0_hz, reliability=0.5, was_found=was_found)


def verdict(call, review="rejected", beside=(), name="it", is_added=False):
    time_s = np.linspace(call.box.begin_s, call.box.end_s, 20)
    return Correction(
        call=name,
        recording=RecordingId(file="a.wav", fingerprint="0", time_expansion=1),
        review=review,
        is_edited=False,
        box=call.box,
        contour=StoredContour.of(placed(time_s, np.full(20, call.f0_median_hz))),
        f0_median_hz=call.f0_median_hz,
        began_from="biopitch",
        original=None if is_added else call,
        beside=tuple(beside),
    )


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(st.integers(-20, 20), min_size=20, max_size=20), st.integers(0, 9), st.sampled_from([0.5, 1, 2]))
def test_a_verdict_stays_on_its_note_of_a_trill_when_boxes_and_numbers_change(jitter_ms, rejected, octave):
    before = [found(0.15 * n, 0.15 * n + 0.1, name=str(n + 1)) for n in range(10)]
    edges = np.reshape(jitter_ms, (10, 2)) / 1000 + [(0.15 * n, 0.15 * n + 0.1) for n in range(10)]
    after = [found(*edge, f0_hz=1010 * octave, band=(450, 3300), name=str(n + 2)) for n, edge in enumerate(edges)]
    matches = match([found(-1, -0.5, name="1"), *after], [verdict(before[rejected])], 1)
    assert matches.position_of == {"it": rejected + 1}
    assert not matches.pieces


def test_a_verdict_does_not_pass_to_the_other_voice_in_its_box():
    low, high = found(1, 2, 1000), found(1, 2, 1400, name="2")
    rejection = verdict(low, beside=[high])
    assert match([found(1.01, 2, 1390), found(1.05, 2, 1005)], [rejection], 1).position_of == {"it": 1}
    alone = match([found(1.01, 2, 1390)], [rejection], 1)
    assert (alone.position_of, alone.pieces, alone.overlapped) == ({}, {}, set())


def test_an_added_call_takes_the_place_of_one_that_is_now_found_but_not_of_its_neighbour():
    neighbour = found(1, 2, 1400)
    added = verdict(found(1, 2, 1000), "corrected", beside=[neighbour], is_added=True)
    assert match([neighbour], [added], 1).position_of == {}
    assert match([neighbour, found(1.1, 2, 1000)], [added], 1).position_of == {"it": 1}


def test_pieces_of_a_reviewed_call_are_not_counted_twice_but_a_second_animal_is_kept():
    pieces = [found(1, 1.3), found(1.35, 1.6), found(1.7, 2), found(1.2, 1.5, f0_hz=1500)]
    matches = match(pieces, [verdict(found(1, 2), "accepted")], 1)
    assert (matches.position_of, set(matches.pieces), matches.overlapped) == ({}, {0, 1, 2}, {3})


def test_a_box_that_swallowed_a_rejected_call_is_flagged_and_not_rejected():
    matches = match([found(1, 3.2)], [verdict(found(1, 2))], 1)
    assert (matches.position_of, matches.overlapped) == ({}, {0})


def test_another_band_or_a_tables_other_channel_is_another_call():
    rejection = verdict(found(1, 2, was_found=False))
    others = [found(1, 2, 5000, band=(4000, 6000), was_found=False), found(1, 2, channel=2, was_found=False)]
    assert match(others, [rejection], 1).position_of == {}


def test_a_changed_time_expansion_is_undone():
    expanded = found(0.1, 0.2, 10_000, band=(5000, 30_000))
    assert match([expanded], [verdict(found(1, 2))], 10).position_of == {"it": 0}


def test_a_call_that_was_not_reviewed_does_not_vanish_when_the_finder_joins_it_to_one_that_was():
    joined, notes = found(1, 2.5), {0: [(1, 2), (2.1, 2.5)]}
    matches = match([joined], [verdict(found(1, 2))], 1, notes)
    assert (matches.position_of, matches.pieces, matches.overlapped) == ({}, {}, {0})
    assert match([joined], [verdict(found(1, 2))], 1, {0: [(1, 2.1)]}).position_of == {"it": 0}  # only a wider box


def test_two_reviewed_calls_that_the_finder_joins_are_not_counted_a_third_time():
    verdicts = [verdict(found(1, 2), "accepted", name="one"), verdict(found(2.2, 3.2), "rejected", name="other")]
    matches = match([found(1, 3.2)], verdicts, 1, {0: [(1, 2), (2.2, 3.2)]})
    assert (matches.position_of, matches.pieces, matches.overlapped) == ({}, {0: ["one", "other"]}, set())


def test_pieces_that_repeat_the_corrected_octave_error_are_no_second_animal():
    corrected = verdict(found(1, 2, 2000), "corrected").model_copy(update={"original": found(1, 2, 1000)})
    assert set(match([found(1, 1.4, 1000), found(1.6, 2, 2000)], [corrected], 1).pieces) == {0, 1}


def test_a_call_that_is_now_found_within_rejected_noise_is_kept_and_flagged():
    matches = match([found(3, 3.5, 2500)], [verdict(found(1, 9, 700))], 1)
    assert (matches.pieces, matches.overlapped) == ({}, {0})


def test_a_row_that_straddles_a_reviewed_calls_end_is_flagged():
    assert match([found(1.6, 2.8)], [verdict(found(1, 2), "accepted")], 1).overlapped == {0}


def test_a_call_at_the_same_time_on_another_channel_is_not_a_piece():
    matches = match([found(1.02, 2), found(1.1, 1.9, channel=2)], [verdict(found(1, 2), "accepted")], 1)
    assert (matches.position_of, matches.pieces, matches.overlapped) == ({"it": 0}, {}, set())


def test_the_parts_of_a_split_call_take_the_rows_of_a_finder_that_splits_it_too():
    whole = {"original": found(1, 2)}
    first = verdict(found(1, 1.3), "corrected", name="first").model_copy(update=whole)
    later = verdict(found(1.3, 2), "corrected", name="later").model_copy(update=whole | {"split_from": "first"})
    assert match([found(1, 1.28), found(1.32, 2)], [later, first], 1).position_of == {"first": 0, "later": 1}
    assert match([found(1.01, 2)], [later, first], 1).position_of == {"first": 0}
