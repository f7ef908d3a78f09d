"""Each entrant's measures and answers as columns over the items. The browser takes most numbers' rows from these."""

from functools import cached_property, lru_cache, partial

import pyarrow as pa
import pyarrow.compute as pc

from tcmqa.core.config.protocols import ROTATION
from tcmqa.core.config.settings import PRACTITIONERS
from tcmqa.evaluation.scores.per_item import LABELS
from tcmqa.evaluation.scores.samples import NO_ANSWER
from tcmqa.release.reply_scores import ScoredLetters, scores_of_repeats
from tcmqa.release.results import PREDICTIONS, ResultRow
from tcmqa.web.site.contents import Contents, Entrant, primary_score
from tcmqa.web.site.data_files import Makers, compact
from tcmqa.web.site.item_lists import short_answer

_USED = """
    WITH counted AS (FROM metrics WHERE basis IN ('scores', 'pairs'))
    SELECT model, protocol, unnest([
        measure, other_measure, if(slice LIKE 'margin=%', 'margin_bin', NULL),
        CASE measure WHEN 'accuracy_read' THEN 'reading' WHEN 'accuracy_logprob' THEN 'first_token'
            WHEN 'accuracy_majority' THEN 'majority_answer' END
    ]) AS name
    FROM counted UNION SELECT other_model, other_protocol, measure FROM counted WHERE basis = 'pairs'
"""
# Letters only: texts are too long for a list, and may quote a closed source. An item's page has them.
_RATERS = """
    SELECT item_id, string_agg(answer, ' ' ORDER BY practitioner) AS answers FROM responses
    WHERE answer IS NOT NULL AND item_id IN (SELECT item_id FROM items WHERE len(options) > 0) GROUP BY item_id
"""
_ANSWERS = ("scan", "reading", "first_token", "sample_answers")


class ScoreColumns:
    def __init__(self, contents: Contents) -> None:
        self._contents, self._letters = contents, ScoredLetters(contents.results.protocols)
        self._table = lru_cache(2)(self._read)

    @property
    def makers(self) -> Makers:
        used = self._contents.results.rows(f"FROM ({_USED}) WHERE name IS NOT NULL ORDER BY ALL")
        makers: Makers = {}
        for at, entrant in enumerate(self._contents.entrants):
            makers[f"scored/{at}"] = partial(self._scored, entrant)
            for name in (row["name"] for row in used if (row["model"], row["protocol"]) == entrant):
                makers[f"measures/{at}-{name}"] = partial(self._column, entrant, name)
        return makers

    @cached_property
    def _item_ids(self) -> pa.Array:
        return pa.array(self._contents.position, pa.string())

    def _read(self, entrant: Entrant) -> pa.Table:
        """A row for each item, which is all null where it has no score."""
        scores = self._contents.results.arrow("FROM scores WHERE model = ? AND protocol = ?", *entrant)
        return scores.take(pc.index_in(self._item_ids, scores["item_id"].combine_chunks()))

    def _column(self, entrant: Entrant, name: str) -> list[float | str | None]:
        column = self._table(entrant)[name]
        if name not in LABELS.names:
            return list(map(compact, column.to_pylist()))
        # Letters only: the reading of an open format may quote a closed source.
        labels = zip(self._contents.items, column.to_pylist(), strict=True)
        return [label if item["options"] else None for item, label in labels]

    def _scored(self, entrant: Entrant) -> dict[str, object]:
        """An answer is null where it is withheld or unknown, and empty where none could be read."""
        table, measures = self._table(entrant), self._contents.measures
        rows = table.select([name for name in table.column_names if name in (*_ANSWERS, *measures)]).to_pylist()
        several = self._several_answers(entrant)
        scores: list[float | None] = []
        answers: list[str | None] = []
        for item, row in zip(self._contents.items, rows, strict=True):
            scores.append(score := compact(primary_score(row, item, measures)))
            is_shown = item["options"] or not self._contents.withheld.hides_reply(entrant.protocol, item["item_id"])
            if score is None or not is_shown:
                answers.append(None)
            else:
                answers.append(
                    several.get(item["item_id"]) if several is not None else self._answer(entrant, item, row)
                )
        return {"scores": scores, "answers": answers}

    def _answer(self, entrant: Entrant, item: ResultRow, row: ResultRow) -> str | None:
        if item["options"]:
            return row.get("sample_answers") or row.get(self._letters.column(entrant.protocol, item["format"])) or ""
        has_samples = self._contents.results.protocols.named(entrant.protocol).samples > 1
        return None if has_samples else short_answer(item, row["reading"])

    def _several_answers(self, entrant: Entrant) -> dict[str, str] | None:
        """The raters' answers, or those under each rotation, in the item's letters."""
        results = self._contents.results
        if entrant.model == PRACTITIONERS:
            return {row["item_id"]: row["answers"] for row in results.rows(_RATERS)}
        if entrant.protocol != ROTATION:
            return None
        replies = results.arrow(f"FROM {PREDICTIONS} WHERE model = ? AND protocol = ?", *entrant)
        chosen: dict[str, list[str]] = {}
        for _key, row in sorted(scores_of_repeats(results, replies).items()):
            chosen.setdefault(row["item_id"], []).append(row["chosen"] or NO_ANSWER)
        return {item_id: " ".join(letters) for item_id, letters in chosen.items()}
