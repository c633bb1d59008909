"""The project's own tracker behind the common interface."""

from biopitch.trackers.base import Answer, Task, Tracker


class Native(Tracker):
    """It finds the call's time scale itself, so it takes the sound as recorded and answers at its own frames."""

    def follow(self, task: Task) -> Answer:
        return Answer(task.voices[0].contour)
