"""The sentences of methods.txt that tell of review."""

from collections import Counter
from collections.abc import Sequence

from biopitch.lab.corrections.estimate import Errors, Estimate, Interval
from biopitch.lab.corrections.records import DRAWN, MERGED, Correction
from biopitch.lab.corrections.sample import FAR_CENTS


def _percent(share: Interval) -> str:
    return f"{share.value:.1%} (95% CI {share.low:.1%} to {share.high:.1%})"


def _findings(errors: Errors) -> str:
    assert errors.needed_correction
    recut = f", {errors.n_recut} split or merged" if errors.n_recut else ""
    text = (
        f"{_percent(errors.needed_correction)} needed correction "
        f"({errors.n_corrected} corrected{recut}, {errors.n_rejected} rejected)"
    )
    if errors.moved_far:
        text += (
            f"; median F0 moved by over {FAR_CENTS} cents in {_percent(errors.moved_far)} "
            f"of the {errors.n_compared} that had one before and after"
        )
        text += " and were neither split nor merged" if errors.n_recut else ""
    if shift := errors.mean_shift_cents:
        text += f", and by {shift.value:.1f} cents on average (95% CI {shift.low:.1f} to {shift.high:.1f})"
    return text


def estimate_text(estimate: Estimate) -> str:
    sample, overall, reliable = estimate.sample, estimate.overall, estimate.above_cut_off
    if overall is None or reliable is None:
        progress = f"{estimate.n_reviewed} of its {len(sample.calls)} calls have a verdict"
        return f"No error estimate is given, because the sample drawn for it is unfinished: {progress}."
    drawn_from = f"{sample.n_calls} calls"
    if not estimate.is_of_this_batch:
        drawn_from = f"the {drawn_from} of an earlier run with {sample.tracker}, which differs from this one"
    text = f"In a random sample of {overall.n_calls} of {drawn_from} (seed {sample.seed}), {_findings(overall)}. "
    if reliable.n_calls:
        text += f"Of the {reliable.n_calls} with reliability above {sample.cut_off:g}, {_findings(reliable)}. "
    return text + "Intervals are Wilson's for shares, and percentile bootstrap for means."


def counts_text(applied: Sequence[Correction], n_calls: int) -> str:
    """``n_calls`` counts the batch's calls, with those added and rejected."""
    if not applied:
        return ""
    counts = Counter("merged" if each.reason == MERGED else each.review for each in applied)
    n_added = sum(each.original is None and not each.split_from and each.review == "corrected" for each in applied)
    text = f"Of {n_calls} calls, {len(applied)} were reviewed by eye: {counts['accepted']} accepted, "
    text += f"{counts['corrected']} corrected" + (f" ({n_added} of them added)" if n_added else "")
    text += f", {counts['merged']} merged into another" if counts["merged"] else ""
    text += f" and {counts['rejected']} rejected."
    if trackers := sorted({each.began_from for each in applied} - {DRAWN}):
        text += f" The reviewed contours began as those of {' and '.join(trackers)}."
    return text
