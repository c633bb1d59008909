"""What a comparison is asked, and its limits. Light to import, as the command's options read it."""

from dataclasses import dataclass

from biopitch.core.errors import InputError

SHAPE = "shape"  # among the measures, this stands for log F0 at all the points of a contour
# Only what follows from the contour: level, noise and spectrum tell recorders and distances apart as well as animals.
USUAL_MEASURES = (
    SHAPE,
    "duration_s",
    "voiced_s",
    "f0_05pc_hz",
    "f0_median_hz",
    "f0_95pc_hz",
    "fm_med_oct_per_s",
    "fm_95pc_oct_per_s",
    "n_inflections",
)
USUAL_BOUT_MEASURES = (
    SHAPE,
    "duration_s",
    "n_calls",
    "interval_s",
    "f0_min_hz",
    "f0_median_hz",
    "f0_max_hz",
    "f0_trend_oct_per_s",
)
# Columns whose names can stand in a sentence, and take an s.
_PLAIN_NOUNS = {"animal", "bird", "caller", "day", "female", "individual", "male", "recording", "session", "site"}
FEWEST_CALLS = 3  # two calls have one distance, and neither clusters nor a map
MOST_CALLS = 10_000  # time and memory grow with the square of the calls
MOST_POINTS = 300_000  # over all calls: the time of DTW grows with its square
MOST_GROUPS = 500  # beyond this, the column is more likely a measurement than a grouping


@dataclass(frozen=True)
class Question:
    by: str | None = None  # the column of groups; None for shapes and clusters alone
    within: str | None = None  # the column of units, such as individuals; None for independent calls
    measures: tuple[str, ...] = USUAL_MEASURES
    min_reliability: float = 0.0
    n_points: int = 30  # follows about ten rises and falls, while 5,000 calls still take under a minute
    n_clusters: int | None = None  # None to choose by silhouette width
    n_permutations: int = 999
    seed: int = 0
    noun: str = "call"  # what is compared: a call, or a bout
    min_calls: int = 1  # in a bout

    def __post_init__(self) -> None:
        if self.within is not None and self.by is None:
            raise InputError("--within needs --by, the column whose groups are compared")
        if self.within is not None and self.within == self.by:
            raise InputError(
                f"--by and --within both name {self.by}. --within names what lies inside the groups: to compare "
                "individuals, that is the recording (--within file) or the day"
            )

    @property
    def nouns(self) -> str:
        return f"{self.noun}s"

    @property
    def unit(self) -> str:
        """What one independent observation is called."""
        if self.within is None:
            return self.noun
        if self.within == "file":
            return "recording"
        return self.within if self.within.lower() in _PLAIN_NOUNS else f"level of {self.within}"

    @property
    def units(self) -> str:
        return f"levels of {self.within}" if self.unit.startswith("level of ") else f"{self.unit}s"

    @property
    def needs_shape(self) -> bool:
        """Whether a call without a pitch is of no use."""
        return self.by is None or SHAPE in self.measures

    @property
    def columns(self) -> list[str]:
        """The measures that are columns of the table of calls."""
        return [name for name in self.measures if name != SHAPE]

    def require_within_limits(self, n_calls: int) -> None:
        if n_calls > MOST_CALLS:
            raise InputError(
                f"{n_calls:,} {self.nouns} are more than the limit of {MOST_CALLS:,}, as every pair is compared. Track "
                "a part of the recordings into a folder of its own, or keep fewer with --min-reliability"
            )
        if n_calls * self.n_points > MOST_POINTS:
            raise InputError(
                f"{n_calls:,} {self.nouns} of {self.n_points} points are more than the limit of {MOST_POINTS:,} points "
                f"in all. Use --points {MOST_POINTS // n_calls} or fewer"
            )
