"""What a release says of each model's training data, in words."""

from typing import NamedTuple

from tcmqa.core.language import _, joined, stored
from tcmqa.evaluation.slices.slice_names import SEEN, UNSEEN
from tcmqa.release.results import Results
from tcmqa_schemas.overlaps import OK, SKIPPED


class Exposure(NamedTuple):
    model: str
    seen: int | None  # scored items; None if some of its training data was not read
    items: int

    @property
    def sentence(self) -> str:
        facts = self._asdict()
        if self.seen is None:
            return _("What {model} has seen cannot be told, since some of its training data was not read.", **facts)
        if not self.seen:
            return _("The training data of {model} holds none of the {items:,} items.", **facts)
        return _("The training data of {model} holds {seen:,} of the {items:,} items.", **facts)


def exposures(results: Results, task: str | None = None) -> list[Exposure]:
    """Of the models that declare training data, on one task or all."""
    if not results.has_table("training_files"):
        return []
    count = "SELECT count(DISTINCT item_id) FROM slices WHERE slice = ? AND task = coalesce(?, task)"
    query = "SELECT model, bool_and(status IN (?, ?)) AS was_read FROM training_files GROUP BY model ORDER BY model"
    return [
        Exposure(
            row["model"],
            results.value(count, SEEN.of(row["model"]), task) if row["was_read"] else None,
            results.value(count, "all", task),
        )
        for row in results.rows(query, OK, SKIPPED)
    ]


def overlap_warnings(results: Results) -> list[str]:
    found = exposures(results)
    warnings: list[str] = [
        joined(" ", [exposure.sentence, *_advice(results, exposure)]) for exposure in found if exposure.seen != 0
    ]
    query = "FROM training_files WHERE reason IS NOT NULL AND status != ? ORDER BY ALL"
    for file in results.rows(query, SKIPPED) if found else ():
        warnings.append(joined(": ", [file["model"], file["path"], stored(file["reason"])]))
    return warnings


def _advice(results: Results, exposure: Exposure) -> list[str]:
    """It points only to a score that exists."""
    if not exposure.seen:
        return []
    if exposure.seen == exposure.items:
        return [_("No item is left to test it on, so its score may show only what it remembers.")]
    query = """
        SELECT DISTINCT task, task IN (SELECT task FROM metrics WHERE model = $1 AND slice = $2) AS has_score,
            task IN (SELECT task FROM leaderboard WHERE model = $1 AND ends_with(metric, '_estimate')) AS is_estimated
        FROM slices WHERE slice = $3 ORDER BY task
    """
    tasks = results.rows(query, exposure.model, UNSEEN.label, SEEN.of(exposure.model))
    advice: list[str] = []
    if any(row["has_score"] for row in tasks):
        query = "FROM primary_scores WHERE model = ? AND slice = ? ORDER BY task, protocol"
        unseen = results.rows(query, exposure.model, UNSEEN.label)
        scores = [f"{row['value']:.1%} ({row['task']}, {row['protocol']})" for row in unseen]
        advice.append(_("Go by its score on the unseen ones: {scores}.", scores=joined(", ", scores)))
    if lacking := [row["task"] for row in tasks if not row["has_score"]]:
        advice.append(_("It has no score on unseen items in: {tasks}.", tasks=joined(", ", lacking)))
    if any(row["is_estimated"] for row in tasks):
        advice.append(_("Its estimate counts seen items too; remove `precision` to score the unseen ones apart."))
    return advice
