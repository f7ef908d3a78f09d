"""Classical item statistics, with the models as examinees."""

from collections import defaultdict
from collections.abc import Iterator

import duckdb
import numpy as np

from tcmqa.core.config.protocols import DIRECT
from tcmqa.core.config.settings import PRACTITIONERS
from tcmqa.evaluation.audit.ballots import SETS, Ballots
from tcmqa_schemas.audit import ItemQuality

FEWEST_MODELS = 3
_MEMBERS = "(SELECT item_id FROM slices WHERE task = $task AND slice = 'all')"
_COMPLETE = f"""
    SELECT protocol, model FROM scores JOIN {_MEMBERS} USING (item_id) WHERE model != '{PRACTITIONERS}'
    GROUP BY ALL HAVING count(*) = (SELECT count(*) FROM {_MEMBERS}) ORDER BY ALL
"""
_SCORES = f"""
    SELECT item_id, list("{{measure}}" ORDER BY model) AS scores FROM scores JOIN {_MEMBERS} USING (item_id)
    WHERE protocol = $protocol AND list_contains($models, model) GROUP BY item_id ORDER BY item_id
"""


def item_quality(db: duckdb.DuckDBPyConnection, ballots: Ballots) -> Iterator[ItemQuality]:
    """`db` has a release's tables."""
    unchosen = _unchosen(ballots)
    for task, measure in db.sql("SELECT task, measure FROM tasks ORDER BY task").fetchall():
        complete = defaultdict(list)
        for protocol, model in db.execute(_COMPLETE, {"task": task}).fetchall():
            complete[protocol].append(model)
        protocol = min(complete, key=lambda name: (-len(complete[name]), name != DIRECT, name), default="")
        if len(models := complete[protocol]) < FEWEST_MODELS:
            continue
        chosen = {"task": task, "protocol": protocol, "models": models}
        table = db.sql(_SCORES.format(measure=measure), params=chosen).to_arrow_table()
        scores = table["scores"].combine_chunks().flatten().to_numpy().reshape(len(table), len(models))
        for item_id, *measured in zip(table["item_id"].to_pylist(), *_statistics(scores), strict=True):
            difficulty, discrimination, variance, covariance = measured
            about = (task, item_id, protocol, len(models))
            yield ItemQuality(*about, difficulty, discrimination, unchosen.get(item_id), variance, covariance)


def _statistics(scores: np.ndarray) -> list[list[float | None]]:
    """`scores` has a row per item. Where all models score alike, on it or on the rest, it has no discrimination."""
    own = scores - scores.mean(axis=1, keepdims=True)
    totals = own.sum(axis=0)
    rest, spare = totals - own, scores.shape[1] - 1
    spreads = np.sqrt((own**2).sum(axis=1) * (rest**2).sum(axis=1))
    correlations = ((own * rest).sum(axis=1) / np.maximum(spreads, 1e-9)).clip(-1, 1).round(9)
    discriminations = [
        value if spread > 1e-9 else None for value, spread in zip(correlations.tolist(), spreads, strict=True)
    ]
    variances, covariances = (own**2).sum(axis=1) / spare, (own * totals).sum(axis=1) / spare
    return [(1 - scores.mean(axis=1)).tolist(), discriminations, variances.tolist(), covariances.tolist()]


def _unchosen(ballots: Ballots) -> dict[str, str]:
    chosen = ballots.keys | ballots.also_right
    np.bitwise_or.at(chosen, ballots.items, ballots.answers)
    left = ((1 << ballots.widths) - 1) & ~chosen
    return {item_id: SETS[mask] for item_id, mask in zip(ballots.item_ids, left.tolist(), strict=True)}
