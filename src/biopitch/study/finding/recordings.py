"""Read a taxon's whole recordings with their boxes and groups."""

import pandas as pd

from biopitch.io.annotations.options import TableOptions
from biopitch.io.files import StrPath
from biopitch.study.f0.dataset import read_recordings
from biopitch.study.finding.scoring import BoxedRecording
from biopitch.study.groups import find_groups
from biopitch.workflow.shards import Folder

PROBLEM_COLUMNS = ["file", "selection", "status", "reason"]
_WHOLE_FOLDER = "s"  # the shard that holds every file


def read_boxed(
    folder: Folder,
    manifest: StrPath | None,
    pattern: str | None,
    time_expansion: float | None,
    options: TableOptions,
) -> tuple[list[BoxedRecording], pd.DataFrame]:
    """The recordings that can be scored, and what is wrong with the others and with single boxes.

    A table without rows says that its recording has no calls. A recording without a table says nothing.
    """
    items = read_recordings(folder, _WHOLE_FOLDER, time_expansion, options)
    groups = find_groups([item.file for item in items], folder.root, manifest, pattern)
    recordings, problems = [], []
    for item, group, has_group in zip(items, groups["group"], groups["has_group"], strict=True):
        if item.problem:
            problems.append((item.file if item.path else item.table, "", "unreadable", item.problem))
        elif item.calls is None:
            problems.append((item.file, "", "unlabelled", "no table of boxes"))
        else:
            problems += [(item.file, call.selection, "unreadable", call.problem) for call in item.calls if call.problem]
            boxes = [call.box for call in item.calls if not call.problem]
            if boxes or not item.calls:
                recordings.append(BoxedRecording(item.file, item.path, item.time_expansion, group, has_group, boxes))
    return recordings, pd.DataFrame(problems, columns=PROBLEM_COLUMNS)
