"""What decisions.toml holds on each subject just now, which may be more than the release knows."""

from collections import Counter, defaultdict

from tcmqa.corpus.decisions import Decision, Decisions, LeftOutDecision, PairDecision
from tcmqa.release.review.subjects import Subjects

Applied = Counter[tuple[str, str, str | None, str]]


def applied_in(subjects: Subjects) -> Applied:
    rows = subjects.results.rows("SELECT item_id, action, answer, reason FROM decisions")
    return Counter((row["item_id"], row["action"], row["answer"], row["reason"]) for row in rows)


class Standing:
    def __init__(self, subjects: Subjects, applied: Applied, decisions: Decisions) -> None:
        def now(item_id: str) -> str:
            return subjects.current.get(item_id, item_id)

        self.on_item: dict[str, list[Decision]] = defaultdict(list)
        self.pending: dict[str, list[Decision]] = defaultdict(list)  # until the next run
        unmatched = applied.copy()
        for decision in decisions.decision:
            self.on_item[now(decision.item)].append(decision)
            known_as = now(decision.item), decision.action, decision.answer, decision.reason
            unmatched[known_as] -= 1
            if unmatched[known_as] < 0:
                self.pending[now(decision.item)].append(decision)
        self.on_pair: dict[frozenset[str], list[PairDecision]] = defaultdict(list)
        for pair in decisions.pair:
            self.on_pair[frozenset(map(now, pair.items))].append(pair)
        self.on_left_out: dict[str, list[LeftOutDecision]] = defaultdict(list)
        for left_out in decisions.left_out:
            for name in filter(None, (left_out.id, left_out.place)):
                self.on_left_out[name].append(left_out)
        self.checks = {now(check.item): check for check in decisions.check}

    def is_excluded(self, item_id: str) -> bool:
        return any(decision.action == "exclude" for decision in self.on_item[item_id][-1:])
