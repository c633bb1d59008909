"""Every constant that decides what counts as a call. None belongs to a species: see docs/finding.md."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Settings:
    background_quantile: float = 0.2
    silence_rms: float = 2e-5

    noise_margin: float = 3.0
    echo_db: float = -10.0
    echo_decay_db_per_frame: float = 0.3
    whitening: float = 0.5
    baseline: float = 5.0

    valley_db: float = 11.0
    shallowest_valley_db: float = 5.0
    valley_gap_s: float = 0.01
    valley_db_per_gap_decade: float = 18.0
    valley_db_per_length_decade: float = 5.0
    onset_height: float = 0.45
    offset_height: float = 0.6
    onset_db: float = 30.0
    offset_db: float = 22.0

    least_evidence: float = 60.0
    least_height_db: float = 6.0
    band_db: float = 25.0
    chance_rise: float = 0.05
    apart_db: float = 15.0
    stagger: float = 0.12
    tonal: float = 2.0
    click_tonality: float = 1.5
    click_cycles: float = 100
    ultrasound_hz: float = 12000
    echo_onset_db: float = 6
    echo_cycles: float = 1000
    echo_fainter_db: float = 8
    covered: float = 0.4
    wind_hz: float = 200.0

    context_s: float = 10.0
    fainter_db: float = 0.0
    fainter_db_per_db: float = 1.0
    db_per_octave: float = 4.0
    height_power: float = 2
    db_per_halving: float = 2
    like_limit: float = 6


DEFAULTS = Settings()
