"""What the F0 study's jobs are told. A rule passes ``model_dump()`` as its params, and its script validates that."""

from pydantic import BaseModel, ConfigDict


class JobSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Grid(JobSettings):
    """The frames on which a taxon is tracked and scored."""

    window_ms: float
    step: float  # time between frames, as a fraction of the window


class Scale(Grid):
    slowdown: float


class Tracking(Scale):
    """One run: one tracker on one taxon at one slow-down. It holds all that the frames depend on, and no more."""

    taxon: str
    # Exactly one of these four says what tracks.
    use: str | None = None
    model: str | None = None
    function: str | None = None
    contours: str | None = None
    options: dict[str, str | float] = {}  # what the tracker is built with
    resample_hz: float | None = None  # the true sample rate that clips are brought to first; None leaves them
    folds: int | None = None  # of crepe-consp
    seed: int = 0  # of those folds
    version: str = ""  # changes with the files behind model, function or contours


class Run(JobSettings):
    """One of the settings at which a tracker is run on a taxon."""

    name: str  # of the folder of its frames
    tracker: str
    slowdown: float | None = None
    floor_hz: float | None = None  # Praat's


class Scoring(JobSettings):
    pooled: bool = False  # fit voicing thresholds on all frames, not on other groups
    paper_voicing: bool = False  # a clip with no unvoiced frame has specificity 1, not none
    seed: int = 0
