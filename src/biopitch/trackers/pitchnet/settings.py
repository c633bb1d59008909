"""The rules that the tracker applies around its network. ``benchmarks/tracker_rules.py`` switches each off in turn."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Settings:
    """The values were chosen on real calls of six taxa and on speech; see the model card."""

    model: Path = Path(__file__).parent  # the folder of weights.onnx and reliability.json

    # Where to listen
    sounding_db: float = 13.0  # a spectral peak this far above its usual level is seldom noise
    loudness_exponent: float = 0.25  # of power: of two equally clear sounds, one 12 dB louder counts double

    # The time scale
    sweep_cycles: float = 3.3  # per hop, of the most prominent partials, if they move within 64 cycles
    tone_cycles: float = 12.0  # and if they hold still
    clear: float = 0.6  # a reading that is less sure than this is checked at other hops
    clear_if_faint: float = 0.8  # the same for a faint sound, which gains most from coarser hops
    ignore_aliases: bool = True  # take a high tone that clips the recorder for the F0, whatever lies below it
    part_whistles: bool = True  # two lone partials without a fundamental are two voices

    # From peaks to notes
    guess_context: int = 16  # frames on each side that sway the best guess where no note is heard
    onset: float = 0.55  # a note must reach this probability somewhere,
    voiced: float = 0.25  # and lasts while it stays above this one
    loud_doubt: float = 0.25  # added well above the noise, where doubt means echo, hum or chaos; half of it to onset
    echo_db: float = 10.0  # a fluttering tail this far below the sound before it, at the same pitch, is its echo
    trust_plain_tones: bool = True  # an even tone that begins or ends is a voice, however much it sounds like hum

    # From notes to the call
    box_slack: float = 1.1  # hand-drawn limits clip a call's extremes
    look_below_box: bool = True  # a box that holds only the harmonics of a voice below it is of that voice
    keep_box_fillers: bool = True  # in a box with nothing surer, a doubtful note that fills it is the call
    box_fit_exponent: float = 2.0  # how much more a note counts for filling its box and staying inside it
    distant_db: float = 14.0  # a separate note this far below the loudest is an echo or a neighbour
    cut_note_gap: float = 0.15  # of the call's length: a note this far off, and cut by the edge, is the next call's
    cut_note_merit: float = 0.55  # for each end of a note that runs out of the box
    stranger_octaves: float = 1.0  # a separate note this far outside the call's range is another animal's


SETTINGS = Settings()
