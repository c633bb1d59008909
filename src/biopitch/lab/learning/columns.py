"""Add learned columns to the calls of a folder, each recording's in a small archive beside its measures."""

import io
from collections.abc import Callable, Sequence
from dataclasses import replace

import pandas as pd

from biopitch.analysis.learning.labeller import LABELLER_NEEDS
from biopitch.analysis.row import PREDICTED_COLUMNS
from biopitch.io.files import digest
from biopitch.lab.learning.model_file import Model
from biopitch.lab.learning.patches import with_patches
from biopitch.results.archive import Archive, ArchiveWriter
from biopitch.results.cache import key_prefix
from biopitch.results.folder import Results
from biopitch.results.sections import Section
from biopitch.results.writing import LABELS, SaveArchive


def with_columns(
    results: Results,
    names: Sequence[str],
    version_for: Callable[[str], str],
    make: Callable[[Results], pd.DataFrame],
    save: SaveArchive,
) -> Results:
    """The results with further columns, which ``make`` gives for a few whole recordings at a time.

    ``version_for`` a recording is text that changes if its cells would. Where nothing has, the saved cells serve.
    """

    def path_of(section: Section) -> str:
        return f"{LABELS}/{key_prefix(section.file)}-{digest([names, section.digest(), version_for(section.file)])}.zip"

    calls = results.stored
    paths = {section.digest(): path_of(section) for section in calls.sections}
    checksums = {path: calls.find_archive(path).checksum for path in paths.values()}
    stale = {section.file for section in calls.sections if not checksums[paths[section.digest()]]}
    for part in results.only(stale).stored.in_parts():
        rows = iter(make(results.with_sections(part.sections)).set_axis(list(names), axis=1).to_dict("records"))
        for section in part.sections:
            content = io.BytesIO()
            with ArchiveWriter(content) as archive:
                for _ in range(section.n_rows):
                    archive.add_row(next(rows))
                archive.finish()
            path = paths[section.digest()]
            save(path, content.getvalue())
            checksums[path] = Archive(content.getvalue()).checksum

    sections = [
        replace(section, labels=section.labels | {(path := paths[section.digest()]): checksums[path]})
        for section in calls.sections
    ]
    learned = dict.fromkeys([*results.record.learned_columns, *names])
    return results.with_sections(sections).with_record(results.record.with_learned_columns(list(learned)))


def with_predictions(tracked: Results, model: Model | None, save: SaveArchive) -> Results:
    """The calls as tracked with a model's labels, if it gives any."""
    if not (model and (labeller := model.labeller)):
        return tracked
    version = digest(labeller.model_dump_json())

    def predict(part: Results) -> pd.DataFrame:
        return labeller.label(with_patches(part, LABELLER_NEEDS))

    labelled = with_columns(tracked, PREDICTED_COLUMNS, lambda file: version, predict, save)
    if model.is_callers:
        record = labelled.record
        return labelled.with_record(replace(record, bouts_apart=(*record.bouts_apart, PREDICTED_COLUMNS[0])))
    return labelled


def renaming_notices(before: Results, after: Results) -> list[str]:
    pairs = zip(before.user_columns, after.user_columns, strict=True)
    return [
        f"Your column {old} is now {new}, since biopitch writes one of that name." for old, new in pairs if old != new
    ]
