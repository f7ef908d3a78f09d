"""Split a score's change between two releases into causes that add up to it.

The steps are taken in this order: items leave, the items of both releases change their scores, and items come.
One that leaves or joins only the slice, and not the task, is booked apart.
"""

from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tcmqa.core.storage.last_release import ITEMS
from tcmqa.core.text.letters import remap
from tcmqa.evaluation.slices.slice_names import SAMPLE
from tcmqa.release.results import PREDICTIONS, ResultRow, Results

REMOVED, ADDED, REPLACED = "items removed", "items added", "all items replaced"
TASKS = "tasks added or removed"
RESAMPLED, RESLICED = "sample changed", "slice changed"
# Why an item of both releases changed its score, by whether its key did (1) and its replies did (2).
_OF_AN_ITEM = ("reading or scoring changed", "keys corrected", "replies changed", "keys and replies changed")
CAUSES = (REMOVED, RESAMPLED, RESLICED, *_OF_AN_ITEM[1:], _OF_AN_ITEM[0], ADDED, REPLACED, TASKS)
Split = dict[str, float]

_SCORES = f"""
    WITH said AS (
        SELECT item_id, string_agg(
            concat_ws('/', output, finish, option_order, list_position(letter_logprobs, list_max(letter_logprobs))),
            '|' ORDER BY rotation, sample
        ) AS said
        FROM {PREDICTIONS} WHERE model = $1 AND protocol = $2 GROUP BY item_id
        UNION ALL
        SELECT item_id, string_agg(practitioner || answer, '|' ORDER BY practitioner) FROM responses
        WHERE $1 = 'practitioners' GROUP BY item_id
    )
    SELECT item_id, "{{measure}}" AS score, hash(said) AS said FROM scores JOIN said USING (item_id)
    WHERE model = $1 AND protocol = $2
"""

# Where any one of several letters is right, all of them stand for the key.
KEY_COLUMNS = """
    if(also_right = '', answer, array_to_string(list_sort(string_split(answer || also_right, '')), '')) AS answer,
    also_right != '' AS is_either
"""


class _Side:
    """One release's items, in the order of their ids."""

    def __init__(self, results: Results) -> None:
        self.results = results
        self.items = results.arrow(f"SELECT item_id, {KEY_COLUMNS} FROM {ITEMS} ORDER BY item_id")
        self.ids = self.items["item_id"].combine_chunks()
        self.members, self.scores = cache(self._members), cache(self._scores)

    def _members(self, task: str, slice_: str) -> np.ndarray:
        listed = self.results.arrow("SELECT item_id FROM slices WHERE task = ? AND slice = ? ORDER BY 1", task, slice_)
        return self._positions(listed["item_id"])

    def _scores(self, model: str, protocol: str, measure: str) -> tuple[np.ndarray, np.ndarray]:
        """Each item's score, or NaN, and a hash of its replies."""
        table = self.results.arrow(_SCORES.format(measure=measure), model, protocol)
        scores, said = np.full(len(self.ids), np.nan), np.zeros(len(self.ids), np.uint64)
        at = self._positions(table["item_id"])
        scores[at], said[at] = table["score"].to_numpy(), table["said"].to_numpy()
        return scores, said

    def _positions(self, item_ids: pa.ChunkedArray) -> np.ndarray:
        return np.asarray(pc.index_in(item_ids, self.ids).to_numpy().astype(np.int64))

    def counted(self, number: ResultRow) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The items that a number is the mean of, with their scores and replies."""
        scores, said = self.scores(number["model"], number["protocol"], number["measure"])
        members = self.members(number["task"], number["item_slice"])
        members = members[~np.isnan(scores[members])]
        return members, scores[members], said[members]


class Splitter:
    def __init__(self, before: Results, after: Results) -> None:
        self._old, self._new = _Side(before), _Side(after)
        self._measures = {*before.measures(), *after.measures()}
        aliases = {row["alias_id"]: row for row in after.rows("FROM aliases")}
        now = {
            item["item_id"]: (at, item["answer"], item["is_either"])
            for at, item in enumerate(self._new.items.to_pylist())
        }
        # By old item: its position now, or -1, and whether it has another key.
        self._successors = np.full(len(self._old.ids), -1)
        self._is_rekeyed = np.zeros(len(self._old.ids), bool)
        for at, item in enumerate(self._old.items.to_pylist()):
            if alias := aliases.get(item["item_id"]):
                order = alias["option_order"]
                self._successors[at], key, is_either = now[alias["item_id"]]
                self._is_rekeyed[at] = key != (remap(item["answer"], order) if order else item["answer"])
                self._is_rekeyed[at] |= is_either != item["is_either"]

    def split(self, was: ResultRow, now: ResultRow) -> Split | None:
        """Of a number that both releases have. None unless it is a primary score, or a mean of those."""
        if now["metric"] in ("macro_average", "macro_estimate"):
            found = self._of_a_mean_of_tasks(was, now)
        elif now["basis"] in ("scores", "estimates") and now["metric"].removesuffix("_estimate") in self._measures:
            found = self._of_a_score(was, now)
        else:
            return None
        return {cause: found[cause] for cause in CAUSES if abs(found.get(cause, 0)) > 1e-15}

    def _of_a_score(self, was: ResultRow, now: ResultRow) -> Split:
        old, old_scores, old_said = self._old.counted(was)
        new, new_scores, new_said = self._new.counted(now)
        # Where two items have merged, the first stays and the other leaves.
        _, stayed, found = np.intersect1d(self._successors[old], new, return_indices=True)
        left, joined = self._moved(was, now, old, new)
        moved = RESAMPLED if now["item_slice"].startswith(SAMPLE.prefix) else RESLICED
        if not len(stayed):
            return {moved if left.all() and joined.all() else REPLACED: now["value"] - was["value"]}
        # The means without the removed items, and without the added ones.
        kept = old_scores[np.union1d(stayed, np.flatnonzero(left))].mean()
        known = new_scores[np.union1d(found, np.flatnonzero(joined))].mean()
        kinds = self._is_rekeyed[old[stayed]] + 2 * (old_said[stayed] != new_said[found])
        moves = np.bincount(kinds, new_scores[found] - old_scores[stayed], len(_OF_AN_ITEM)) / len(stayed)
        return {
            REMOVED: float(kept - old_scores.mean()),
            moved: float(old_scores[np.sort(stayed)].mean() - kept) + float(known - new_scores[found].mean()),
            **dict(zip(_OF_AN_ITEM, moves.tolist(), strict=True)),
            ADDED: float(new_scores.mean() - known),
        }

    def _moved(self, was: ResultRow, now: ResultRow, old: np.ndarray, new: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Which of the old items have left the slice, and which of the new have joined it, within their task."""
        in_task, in_slice = (self._successors[self._old.members(was["task"], s)] for s in ("all", was["item_slice"]))
        outside_before = np.setdiff1d(in_task, in_slice)
        in_task, in_slice = (self._new.members(now["task"], s) for s in ("all", now["item_slice"]))
        outside_now = np.setdiff1d(in_task, in_slice)
        return np.isin(self._successors[old], outside_now), np.isin(new, outside_before)

    def _of_a_mean_of_tasks(self, was: ResultRow, now: ResultRow) -> Split:
        query = "SELECT n.* FROM metric_parts p JOIN metrics n ON n.metric_id = p.part_id WHERE p.metric_id = ?"
        sides = ((self._old, was), (self._new, now))
        old, new = ({row["task"]: row for row in side.results.rows(query, n["metric_id"])} for side, n in sides)
        shared, total = sorted(old.keys() & new.keys()), dict.fromkeys(CAUSES, 0.0)
        for task in shared:
            for cause, move in self._of_a_score(old[task], new[task]).items():
                total[cause] += move / len(shared)
        if old.keys() != new.keys():
            total[TASKS] = now["value"] - was["value"] - sum(total.values())
        return total
