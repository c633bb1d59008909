"""Settle the gap that parts bouts for a whole folder, and say how it was settled."""

from dataclasses import replace

from biopitch.analysis.bouts.criterion import break_in_gaps
from biopitch.analysis.bouts.grouping import gaps_before_s
from biopitch.results.folder import Results


def with_bout_gap(reviewed: Results) -> tuple[Results, list[str]]:
    """The results with the gap in their record and their methods, and a notice of it, unless ``--bout-gap`` gave it."""
    record = reviewed.record
    if record.settings.bout_gap_s or record.settings.boxes == "clips":
        return reviewed, []
    gaps_s = gaps_before_s(reviewed.source.table(record.bout_rule.needs), record.bout_rule).dropna()
    record = replace(record, break_in_gaps_s=break_in_gaps(gaps_s.to_numpy()))
    gaps = f"the distribution of the {len(gaps_s):,} gaps between calls, on a logarithmic scale"
    why = f"That is the trough in {gaps}" if record.break_in_gaps_s else f"There was no clear trough in {gaps}"
    sentences = f"A gap of more than {record.bout_rule.gap_s:g} s began a new bout. {why}."
    results = replace(reviewed.with_record(record), methods=f"{reviewed.methods} {sentences}".strip())
    return results, [f"{sentences} --bout-gap sets another."]
