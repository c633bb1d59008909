"""The constants that decide what counts as a call. None belongs to a species; docs/finding.md says what chose them.

Times are in frames, or in cycles of a scale's centre frequency, so that they mean the same for a bat and a whale.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Settings:
    # The background
    background_quantile: float = 0.15  # a band may be busy for the rest of the time
    silence_rms: float = 3.5e-5  # the dither of 16-bit audio, below which nothing is heard
    noise_margin: float = 3.0  # times the background; noise passes it in 1 cell of 100
    lasting_rise: float = 1.7  # times the background, over 24 frames and 3 bins; noise passes it in 1 cell of 1,000
    lasting_margin: float = 1.2  # stands in for the noise margin there
    baseline: float = 5.0  # the loudness curve's 0 dB, in backgrounds of one bin: about the width of a tone's skirts

    # Echoes
    echo_db: float = -12.0  # relative to the sound that it follows
    echo_decay_db_per_frame: float = 0.15  # at 4 kHz, 60 dB in 0.8 s: a wood
    echo_onset_db: float = 9.0  # a swell in a tail rises by less than this,
    echo_fainter_db: float = 8.0  # is fainter than its source by more than this,
    echo_cycles: float = 2000.0  # and follows it within this: 0.5 s at 4 kHz
    step_down_db: float = 5.0  # a sudden fall of this much, with only a slow fade after it, is the end of a call,
    fresh_db: float = 20.0  # unless a new sound within this much of its peak follows

    # Valleys between notes
    ripple_db: float = 5.0  # noise and tremolo make dips as deep as this
    pulse_period_s: float = 0.021  # faster pulses are heard, and marked, as one buzz
    pulse_likeness_db: float = 10.0  # between neighbouring pulses of one buzz
    valley_db: float = 12.0  # the depth that parts two notes,
    valley_gap_s: float = 0.01  # if gap and notes last this long at 4 kHz
    valley_db_per_gap_decade: float = 18.0  # less for a gap ten times as long
    widest_dip: float = 5.0  # times that gap; a wider valley gains no more unless it reaches the background
    valley_db_per_length_decade: float = 5.0  # more for notes ten times as long
    dropout_share: float = 0.07  # a gap briefer than this share of both notes is a break in one
    hook_ratio: float = 2.0  # a piece this much shorter than a note, and this much closer to it than to the next,
    hook_db: float = 10.0  # needs a valley this much deeper
    hook_isolation: float = 2.5  # found calls are joined too, if the gaps around the pair are this much longer,
    hook_share: float = 0.6  # the piece is briefer than this share of the note,
    hook_gap_share: float = 0.7  # and the gap than this
    bridge_s: float = 0.0  # a briefer gap never parts notes; only examples set this

    # Edges
    onset_height: float = 0.45  # of the way up from the valley to the peak, in dB
    offset_height: float = 0.6  # higher, as what follows a note is its echo
    edge_range_db: float = 55.0  # a deeper valley counts as this deep
    least_edge_db: float = 9.0  # beside silence, an edge lies at least this far below the peak,
    lowest_edge_db: float = 2.0  # but not below this on the curve
    band_db: float = 25.0  # a box takes in bins this far below its peak, and so a weak fundamental

    # Two whistles at once
    apart_db: float = 15.0  # the dip between their bands, and the level at which each begins and ends
    stagger: float = 0.12  # the second begins and ends later by this share of their joint length

    # What is not a call
    least_height_db: float = 5.0  # on the loudness curve
    least_evidence: float = 60.0  # backgrounds, summed over a note's cells, beyond
    chance_rise: float = 0.05  # what noise leaves in each cell
    wind_hz: float = 200.0  # below this, only a sound with a pitch is a call
    pitched_tonality: float = 2.0  # noise reaches about 1.5, and a tone 3 to 4
    knock_tonality: float = 1.5  # a click has about 1
    knock_cycles: float = 100.0  # 25 ms at 4 kHz
    ultrasound_hz: float = 12000.0  # at faster scales a click may be a bat or a dolphin

    # One sound seen at several scales
    covered: float = 0.4  # the share of a view that louder ones must cover to explain it
    rival_db: float = 6.0  # a whistle this nearly as loud as another view is no mere harmonic or splatter of it
    second_animal_db: float = 15.0  # a sound in the next band that is fainter than this may be a harmonic,
    second_animal_db_per_octave: float = 10.0  # which grows less likely with distance

    # Faint sounds among loud ones
    context_s: float = 10.0  # on each side
    fainter_db: float = 22.0  # how far below the typical call a call may lie, or by its own height if that is more
    fainter_db_per_octave: float = 7.0  # it counts as fainter for each of up to 2 octaves from the typical call,
    fainter_db_per_halving: float = 3.0  # and for each of up to 3 halvings of the typical length


DEFAULTS = Settings()
