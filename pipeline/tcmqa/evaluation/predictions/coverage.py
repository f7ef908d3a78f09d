"""Whether a model's replies make a score. Only the scored items count for that."""

from collections import Counter
from dataclasses import dataclass, field

import pyarrow as pa
import pyarrow.compute as pc

from tcmqa.core.storage.outputs import Built
from tcmqa.evaluation.predictions.stored_replies import MISSING, NO_FIRST_TOKEN, ONLY_A_THOUGHT, REFUSED, DueReply
from tcmqa.evaluation.scored_set import members_of
from tcmqa.inference.engines.interface import THINKS_UNASKED

_NO_FIRST_TOKEN = 'reading = "first_token" cannot score replies that came without log-probabilities or hold a thought'


@dataclass(frozen=True)
class Coverage:
    due: int = 0
    missing: int = 0
    missing_by_task: Counter[str] = field(default_factory=Counter)
    fault: str | None = None  # why its replies say nothing of what it knows
    without_first_token: Counter[str] = field(default_factory=Counter)  # replies that need one, by protocol

    @property
    def lacks_most(self) -> bool:
        return 2 * self.missing >= self.due > 0

    @property
    def what_is_missing(self) -> str:
        tasks = ", ".join(f"{count} on {task}" for task, count in sorted(self.missing_by_task.items()))
        return f"{self.missing} {'reply is' if self.missing == 1 else 'replies are'} missing ({tasks})"

    @property
    def why_no_first_token(self) -> str:
        protocols = ", ".join(f"{count} under {name}" for name, count in sorted(self.without_first_token.items()))
        return f"{_NO_FIRST_TOKEN} ({protocols})"


def coverage_of(predicted: Built, scored_set: Built) -> Coverage:
    if "failure" in predicted.facts or not predicted.facts["has_gaps"]:
        return Coverage(fault=predicted.facts.get("failure"))
    members, due = members_of(scored_set, "all"), predicted.table(DueReply)
    due = due.filter(pc.is_in(due["item_id"], members["item_id"].combine_chunks()))
    missing = due.filter(pc.field("gap") == MISSING)
    tasks = Counter(missing.join(members, "item_id")["task"].to_pylist())
    unread = Counter(due.filter(pc.field("gap") == NO_FIRST_TOKEN)["protocol"].to_pylist())
    return Coverage(len(due), len(missing), tasks, _fault(due.filter(pc.field("gap") != MISSING)), unread)


def _fault(answered: pa.Table) -> str | None:
    refused = len(answered.filter(pc.field("gap") == REFUSED))
    if 2 * refused > len(answered):
        return (
            f"its provider's filter refused {refused} of {len(answered)} requests, so a score would measure the "
            "filter. Once that is lifted, `tcmqa run --ask-again refused` asks them again"
        )
    if answered["gap"].unique().to_pylist() == [NO_FIRST_TOKEN]:
        return f"{_NO_FIRST_TOKEN}, and it has no others. They stay stored, so another `reading` asks nothing"
    for protocol in answered["protocol"].unique().to_pylist():
        gaps = answered.filter(pc.field("protocol") == protocol)["gap"].to_pylist()
        if 2 * gaps.count(ONLY_A_THOUGHT) > len(gaps):
            return f"{THINKS_UNASKED}. `tcmqa run --ask-again empty` asks again for the replies without an answer"
    return None
