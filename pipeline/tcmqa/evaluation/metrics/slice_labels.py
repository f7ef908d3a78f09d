"""Which slices a model gets numbers on, and under what name."""

from tcmqa.evaluation.metrics.comparisons import Entrant, Task
from tcmqa.evaluation.metrics.ledger import Ledger
from tcmqa.evaluation.slices.slice_names import COMMON, COMMON_COVERAGE, SAMPLE, SEEN, UNSEEN


def coverage(ledger: Ledger, entrant: Entrant, task: Task) -> float:
    number = ledger.get(*entrant, task.name, "coverage")
    return number.value if number else 0


def is_in_common(ledger: Ledger, entrant: Entrant, task: Task) -> bool:
    return coverage(ledger, entrant, task) >= COMMON_COVERAGE and not _has_only_a_sample(ledger, entrant, task)


def _has_only_a_sample(ledger: Ledger, entrant: Entrant, task: Task) -> bool:
    return SAMPLE.of(entrant.model) in task.slices and coverage(ledger, entrant, task) < 1


def label_for(ledger: Ledger, entrant: Entrant, task: Task, slice_: str) -> str | None:
    """None where it gets none. A score on a sample must not pass for one on all items."""
    if slice_.startswith(SAMPLE.prefix) or _has_only_a_sample(ledger, entrant, task):
        is_own = slice_ == SAMPLE.of(entrant.model) and _has_only_a_sample(ledger, entrant, task)
        return SAMPLE.label if is_own else None
    if slice_.startswith(COMMON.prefix):
        return COMMON.label if slice_ == COMMON.of(entrant.protocol) and is_in_common(ledger, entrant, task) else None
    return next((kind.label for kind in (SEEN, UNSEEN) if slice_ == kind.of(entrant.model)), slice_)
