"""Select `Rows` from a release's tables. Each method mirrors one branch of lineage.sql, in numpy for speed."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa

from tcmqa.config.settings import PRACTITIONERS
from tcmqa.metrics.numbers import Number, Place, Rows
from tcmqa.responses.scored_set import STUDY_PROTOCOL
from tcmqa.scoring.per_item import LABELS


@dataclass
class Scores:
    """One model's measures under one protocol, each aligned with the scored items; NaN where there is none."""

    model: str
    protocol: str
    measures: dict[str, np.ndarray]
    answered: np.ndarray
    margin_bins: dict[str, np.ndarray]

    def keeping(self, measures: set[str]) -> "Scores":
        kept = {name: values for name, values in self.measures.items() if name in measures}
        return replace(self, measures=kept, margin_bins={})


class Evidence:
    def __init__(self, db: duckdb.DuckDBPyConnection) -> None:
        self._db = db
        db.execute(
            """CREATE OR REPLACE TEMP TABLE positions AS
            SELECT item_id, (row_number() OVER (ORDER BY item_id) - 1)::INTEGER AS position, chance, 1.0 AS one,
                (explanation IS NOT NULL)::DOUBLE AS has_explanation, (difficulty IS NOT NULL)::DOUBLE AS has_difficulty
            FROM items WHERE scored"""
        )
        self._items = _columns(self._table("SELECT * EXCLUDE (item_id) FROM positions ORDER BY position"))
        self._size = len(self._items["position"])
        self.slices: dict[str, dict[str, np.ndarray]] = {}
        listed = self._table(
            "SELECT task, slice, list(position) FROM slices JOIN positions USING (item_id) GROUP BY ALL ORDER BY 1, 2"
        )
        for task, name, positions in zip(*listed.columns, strict=True):
            self.slices.setdefault(task.as_py(), {})[name.as_py()] = np.sort(positions.values.to_numpy())
        self._votes = _columns(
            self._table("SELECT * EXCLUDE (item_id, practitioner) FROM votes JOIN positions USING (item_id)")
        )

    def _table(self, query: str, *parameters: Any) -> pa.Table:
        return self._db.sql(query, params=parameters).to_arrow_table()

    def load(self, model: str, protocol: str) -> Scores:
        query = "SELECT scores.*, position FROM scores JOIN positions USING (item_id) WHERE model = ? AND protocol = ?"
        labels = ", ".join(name for name in LABELS.names if name != "margin_bin")
        table = self._table(f"SELECT * EXCLUDE ({labels}) FROM ({query})", model, protocol)
        positions = table["position"].to_numpy()
        measures = {}
        for name in table.column_names:
            if name not in ("position", "margin_bin") and table[name].null_count < len(table):
                measures[name] = np.full(self._size, np.nan)
                measures[name][positions] = table[name].to_numpy()
        groups = table.group_by("margin_bin").aggregate([("position", "list")])
        bins = {
            name.as_py(): self._mask(rows.values.to_numpy())
            for name, rows in zip(*groups.columns, strict=True)
            if name.is_valid
        }
        return Scores(model, protocol, measures, self._mask(positions), bins)

    def _mask(self, positions: np.ndarray) -> np.ndarray:
        mask = np.zeros(self._size, bool)
        mask[positions] = True
        return mask

    def scores(
        self, of: Scores, task: str, slice_: str, measure: str, other: str | None = None, margin_bin: str | None = None
    ) -> Rows:
        positions = self.slices[task][slice_]
        positions = positions[of.margin_bins[margin_bin][positions]] if margin_bin else positions
        positions = positions[~np.isnan(of.measures[measure][positions])]
        place = Place("scores", task, slice_, margin_bin or slice_, of.model, of.protocol, measure, other)
        return Rows(place, of.measures[measure][positions], of.measures[other][positions] if other else np.empty(0))

    def pairs(self, ours: Scores, theirs: Scores, task: str, slice_: str, measure: str) -> Rows:
        positions = self.slices[task][slice_]
        values, others = (scores.measures[measure] for scores in (ours, theirs))
        if len(positions) < self._size:
            values, others = values[positions], others[positions]
        if (missing := np.isnan(values + others)).any():
            values, others = values[~missing], others[~missing]
        label = slice_ if theirs.model == PRACTITIONERS else f"vs={theirs.model}"
        place = Place(
            "pairs", task, slice_, label, ours.model, ours.protocol, measure, None, theirs.model, theirs.protocol
        )
        return Rows(place, values, others)

    def coverage(self, of: Scores, task: str) -> Rows:
        return Rows(
            Place("coverage", task, model=of.model, protocol=of.protocol),
            of.answered[self.slices[task]["all"]].astype(float),
        )

    def items(self, task: str, slice_: str, measure: str) -> Rows:
        values = self._items[measure][self.slices[task][slice_]]
        return Rows(Place("items", task, slice_, slice_, measure=measure), values[~np.isnan(values)])

    def membership(self, task: str, slice_: str, within: str) -> Rows:
        slices = self.slices[task]
        return Rows(Place("membership", task, within, slice_), self._mask(slices[slice_])[slices[within]].astype(float))

    def responses(self, task: str, slice_: str, measure: str, rating: int | None = None) -> Rows:
        """With the measure `has_rating`, the rating is what is counted; otherwise it selects the responses."""
        votes = self._votes
        chosen = self._mask(self.slices[task][slice_])[votes["position"].astype(int)]
        if measure == "has_rating":
            values = np.where(np.isnan(votes["rating"]), np.nan, votes["rating"] == rating)[chosen]
        else:
            values = votes[measure][chosen & (votes["rating"] == rating) if rating else chosen]
        place = Place(
            "responses", task, slice_, f"rating={rating}" if rating else slice_, PRACTITIONERS, STUDY_PROTOCOL, measure
        )
        return Rows(place, values[~np.isnan(values)])

    def funnel(self) -> list[Rows]:
        steps = self._table("SELECT step, list(value) FROM funnel_rows GROUP BY step ORDER BY step")
        return [
            Rows(Place("funnel", "all", slice=step.as_py()), rows.values.to_numpy())
            for step, rows in zip(*steps.columns, strict=True)
        ]

    def checks(self) -> Rows:
        verdicts = self._table("SELECT (verdict = 'wrong')::DOUBLE FROM checks WHERE verdict != 'pending'")
        return Rows(Place("checks", "all"), verdicts.column(0).to_numpy())


def _columns(table: pa.Table) -> dict[str, np.ndarray]:
    return {name: table[name].cast(pa.float64()).to_numpy() for name in table.column_names}


def parts(like: Place, numbers: Sequence[Number], others: Sequence[float], **changes: Any) -> Rows:
    """Rows that are other numbers, each with a weight, a sign or a standard error."""
    place = replace(like, basis="parts", measure=None, other_measure=None, **changes)
    values = np.array([part.value for part in numbers])
    return Rows(place, values, np.array(others, float), tuple(part.metric_id for part in numbers))


def families(tests: Sequence[Number]) -> list[Rows]:
    """For each test of a family: all the family's p-values, with its own marked."""
    values = np.array([test.value for test in tests])
    own = np.eye(len(tests))
    return [
        Rows(replace(test.place, basis="family", measure=test.metric), values, own[at]) for at, test in enumerate(tests)
    ]
