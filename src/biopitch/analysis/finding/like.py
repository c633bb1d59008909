"""What a user's example calls have in common."""

from collections.abc import Iterable
from dataclasses import dataclass

from biopitch.core.box import Box
from biopitch.core.errors import InputError
from biopitch.core.sound import Sound


@dataclass(frozen=True)
class Likeness:
    """Numbers and tuples of numbers only: ``Likeness(**json.loads(json.dumps(asdict(like))))`` restores it."""

    durations_s: tuple[float, ...]


def describe_examples(examples: Iterable[tuple[Sound, Box]]) -> Likeness:
    """Describe a few boxed calls, each given with the whole recording that holds it."""
    durations = tuple(box.duration_s for _, box in examples)
    if not durations:
        raise InputError("--like needs at least one example call")
    return Likeness(durations)
