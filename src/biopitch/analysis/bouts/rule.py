"""What makes a bout. Light to import, as the command's options read it."""

from typing import NamedTuple

USUAL_GAP_S = 1.0  # a common criterion for songs and bat passes


class BoutRule(NamedTuple):
    gap_s: float = USUAL_GAP_S  # a longer gap begins a new bout
    apart: tuple[str, ...] = ()  # calls that differ in one of these columns, such as ``channel``, share no bout
    above_db: float | None = None  # a call with less ``above_background_db`` is a distant animal's, and is in none

    @property
    def needs(self) -> list[str]:
        """The columns of calls.csv that gaps and bouts follow from."""
        also_on = ["also_on"] if "channel" in self.apart else []
        level = [] if self.above_db is None else ["above_background_db"]
        return ["file", "status", "begin_s", "end_s", *self.apart, *also_on, *level]
