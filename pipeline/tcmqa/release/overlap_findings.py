"""What a release says of each model's training data, in words."""

from typing import NamedTuple

from tcmqa.core.language import _, joined, stored
from tcmqa.evaluation.slices.slice_names import SEEN
from tcmqa.release.results import Results
from tcmqa_schemas.overlaps import OK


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
    query = "SELECT model, bool_and(status = ?) AS was_read FROM training_files GROUP BY model ORDER BY model"
    return [
        Exposure(
            row["model"],
            results.value(count, SEEN.of(row["model"]), task) if row["was_read"] else None,
            results.value(count, "all", task),
        )
        for row in results.rows(query, OK)
    ]


def overlap_warnings(results: Results) -> list[str]:
    found = exposures(results)
    warnings: list[str] = [
        joined(" ", [exposure.sentence, _("Go by its score on the unseen ones.")])
        if exposure.seen
        else exposure.sentence
        for exposure in found
        if exposure.seen != 0
    ]
    for file in results.rows("FROM training_files WHERE reason IS NOT NULL ORDER BY ALL") if found else ():
        warnings.append(joined(": ", [file["model"], file["path"], stored(file["reason"])]))
    return warnings
