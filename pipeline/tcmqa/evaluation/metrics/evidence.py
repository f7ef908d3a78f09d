"""Run the SQL in tcmqa_schemas/evidence/, a file per `Place.basis`, both to compute numbers and as `metric_rows`."""

from collections.abc import Sequence
from dataclasses import asdict, fields
from string import Template

import duckdb
import numpy as np
import pyarrow as pa

from tcmqa.core.storage.parquet import text_schema
from tcmqa.evaluation.metrics.numbers import Number, Place, Rows, Wanted
from tcmqa.evaluation.scores.choice_scores import MARGIN_BINS
from tcmqa.evaluation.scores.per_item import LABELS
from tcmqa_schemas import load_sql, sql_names

_SHORTCUTS = ("scores", "pairs")
_PLACE = " ".join(column.name for column in fields(Place))
_WANTED = text_schema(_PLACE, metric_id=pa.int32())
_KNOWN = text_schema(f"metric_id metric {_PLACE}", value=pa.float64())


def lineage_views(db: duckdb.DuckDBPyConnection) -> str:
    measures = _measures(db)
    kinds = " UNION ALL ".join(
        _query(basis, f"(FROM numbers WHERE basis = '{basis}')", "numbers", measures) for basis in sql_names("evidence")
    )
    return f"""
        CREATE VIEW numbers AS FROM metrics UNION ALL FROM corpus_metrics;
        CREATE VIEW funnel_rows AS {load_sql("funnel_rows")};
        CREATE VIEW metric_rows AS {kinds};
    """


def _measures(db: duckdb.DuckDBPyConnection) -> list[str]:
    return [name for name in db.sql("FROM scores").columns if name not in LABELS.names]


def _query(basis: str, wanted: str, numbers: str, measures: list[str]) -> str:
    def pick(named_by: str, table: str) -> str:
        return f"CASE m.{named_by} " + " ".join(f"WHEN '{name}' THEN {table}.\"{name}\"" for name in measures) + " END"

    query = Template(load_sql(f"evidence/{basis}")).substitute(
        wanted=wanted,  # metric_id and the place of each number whose rows are asked for
        numbers=numbers,  # the numbers that those may rest on
        funnel_rows=f"({load_sql('funnel_rows')})",
        measure=pick("measure", "s"),  # the column of `scores s` that `$wanted m` names
        other_measure=pick("other_measure", "s"),
        their_measure=pick("measure", "o"),
    )
    return f"""SELECT metric_id, item_id::TEXT AS item_id, detail::TEXT AS detail, value::DOUBLE AS value,
        other_value::DOUBLE AS other_value FROM ({query}\n) WHERE NOT isnan(value::DOUBLE)"""


class Evidence:
    def __init__(self, db: duckdb.DuckDBPyConnection, has_clusters: bool = True) -> None:
        self._db, self._arrays, self.measures = db, _ScoreArrays(db, has_clusters), _measures(db)

    def rows(self, place: Place) -> Rows:
        return self._arrays.rows(place) if place.basis in _SHORTCUTS else self._run([place])[place]

    def select(self, wanted: Sequence[Wanted], resting_on: Sequence[Number] = ()) -> list[tuple[str, Rows]]:
        """Each metric with the rows of its place, by one query per basis."""
        found: dict[Place, Rows] = {}
        for basis in {place.basis for _, place in wanted}:
            found |= self._run(list({place for _, place in wanted if place.basis == basis}), resting_on)
        return [(metric, found[place]) for metric, place in wanted]

    def _run(self, places: list[Place], numbers: Sequence[Number] = ()) -> dict[Place, Rows]:
        wanted = [{"metric_id": at, **asdict(place)} for at, place in enumerate(places)]
        known = [{"metric_id": n.metric_id, "metric": n.metric, "value": n.value, **asdict(n.place)} for n in numbers]
        self._db.register("wanted_places", pa.Table.from_pylist(wanted, _WANTED))
        self._db.register("known_numbers", pa.Table.from_pylist(known, _KNOWN))
        query = _query(places[0].basis, "wanted_places", "known_numbers", self.measures)
        # Ordered, so that a sum of floats never depends on DuckDB's threads.
        group = "dense_rank() OVER (ORDER BY detail)" if places[0].basis == "estimates" else "0"
        ordered = f"SELECT metric_id, value, other_value, {group} FROM ({query}) ORDER BY 1, item_id, detail, 2, 3"
        owners, *columns = (column.to_numpy() for column in self._db.sql(ordered).to_arrow_table().columns)
        starts = np.searchsorted(owners, range(1, len(places)))
        split = zip(places, *(np.split(column, starts) for column in columns), strict=True)
        return {place: Rows(place, values, others, groups=groups) for place, values, others, groups in split}


class _ScoreArrays:
    """A shortcut to the rows of scores.sql and pairs.sql, which are tens of millions. No other kind needs one.

    It holds measures as arrays in the order of the scored items' ids, with NaN where there is none.
    """

    def __init__(self, db: duckdb.DuckDBPyConnection, has_clusters: bool) -> None:
        self._db, self._measures = db, _measures(db)
        db.execute(
            """CREATE OR REPLACE TEMP TABLE positions AS
            SELECT item_id, row_number() OVER (ORDER BY item_id) - 1 AS position FROM items WHERE scored"""
        )
        listed = db.sql("SELECT task, slice, list(position) FROM slices JOIN positions USING (item_id) GROUP BY ALL")
        self._slices = {(task, name): np.sort(members) for task, name, members in listed.fetchall()}
        self._primary = {measure for (measure,) in db.sql("SELECT measure FROM tasks").fetchall()}
        self._missing = np.full(len(db.sql("FROM positions")), np.nan)
        clusters = (
            "SELECT dense_rank() OVER (ORDER BY coalesce(cluster, item_id)) FROM items WHERE scored ORDER BY item_id"
        )
        self._clusters = db.sql(clusters).to_arrow_table().column(0).to_numpy() if has_clusters else None
        self._loaded: dict[tuple[str | None, ...], np.ndarray] = {}

    def rows(self, place: Place) -> Rows:
        at = self._slices.get((place.task, place.item_slice), np.empty(0, int))
        if place.slice in MARGIN_BINS:
            at = at[self._array(place.model, place.protocol, "margin_bin")[at] == MARGIN_BINS.index(place.slice)]
        values = self._array(place.model, place.protocol, place.measure)[at]
        if place.basis == "pairs":
            others = self._array(place.other_model, place.other_protocol, place.measure)[at]
            present = ~np.isnan(values + others)
        else:
            others = self._array(place.model, place.protocol, place.other_measure)[at]
            present = ~np.isnan(values)
        groups = self._clusters[at[present]] if place.basis == "pairs" and self._clusters is not None else None
        return Rows(place, values[present], others[present], groups=groups)

    def _array(self, model: str | None, protocol: str | None, name: str | None) -> np.ndarray:
        if name not in (*self._measures, "margin_bin"):
            return self._missing
        if (model, protocol, name) not in self._loaded:
            self._load(model, protocol)
        return self._loaded[model, protocol, name]

    def _load(self, model: str | None, protocol: str | None) -> None:
        # Of earlier models only what comparisons need is kept, which bounds the memory.
        self._loaded = {key: array for key, array in self._loaded.items() if key[-1] in self._primary}
        query = """SELECT position, list_position(?, margin_bin) - 1 AS margin_bin, COLUMNS(?)
            FROM scores JOIN positions USING (item_id) WHERE model = ? AND protocol = ?"""
        table = self._db.sql(query, params=[MARGIN_BINS, self._measures, model, protocol]).to_arrow_table()
        positions = table["position"].to_numpy()
        for name in table.column_names[1:]:
            self._loaded[model, protocol, name] = array = self._missing.copy()
            array[positions] = table[name].to_numpy()
