"""Score practitioners' text answers as replies are scored. A pure function, so that `verify` can run it on a release.

Texts have no majority. An item's score is the mean over its raters, as a model's is over its samples.
"""

import json
from collections import defaultdict
from collections.abc import Mapping
from statistics import fmean
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from tcmqa.core.config.protocols import STUDY_PROTOCOL
from tcmqa.core.config.settings import PRACTITIONERS
from tcmqa.evaluation.scores.per_item import LABELS, measures_of, open_table, score_reading
from tcmqa.formats import Rules
from tcmqa.formats.plain_answers import read_plain
from tcmqa.formats.registry import open_formats, question_of
from tcmqa_schemas.results import ResponseScore

Measures = Mapping[str, float | None]


class RaterScores(NamedTuple):
    each: list[ResponseScore]
    per_item: pa.Table  # rows of `scores`, for the items of the subset


def score_text_answers(responses: pa.Table, items: pa.Table, subset: set[str], rules: Rules) -> RaterScores:
    """`items` has the `ITEM_COLUMNS` and `scored`."""
    answers = responses.select(["item_id", "practitioner", "answer"]).filter(pc.field("answer").is_valid())
    is_wanted = pc.field("scored") & (pc.list_value_length(pc.field("options")) == 0)
    answered = items.filter(is_wanted & pc.field("item_id").isin(answers["item_id"].unique()))
    by_id = {item["item_id"]: item for item in answered.to_pylist()}
    texts = answers.filter(pc.field("item_id").isin(answered["item_id"].combine_chunks()))
    each, of_item = [], defaultdict(list)
    for response in texts.sort_by([("item_id", "ascending"), ("practitioner", "ascending")]).to_pylist():
        scored, measures = _score(response, by_id[response["item_id"]], rules)
        each.append(scored)
        of_item[scored.item_id].append(measures)
    who = {"model": PRACTITIONERS, "protocol": STUDY_PROTOCOL}
    rows = [who | {"item_id": item_id} | _means(raters) for item_id, raters in of_item.items() if item_id in subset]
    return RaterScores(each, pa.concat_tables([LABELS.empty_table(), open_table(rows)], promote_options="default"))


def _score(response: dict[str, Any], item: dict[str, Any], rules: Rules) -> tuple[ResponseScore, Measures]:
    format_ = open_formats()[item["format"]]
    reading = read_plain(format_, response["answer"], question_of(item["question"], item["hints"]))
    measures = {"unreadable": float(reading is None), **measures_of(score_reading(reading, item, rules))}
    stored = None if reading is None else json.dumps(reading, ensure_ascii=False)
    primary = measures[format_.primary]
    assert primary is not None
    return ResponseScore(item["item_id"], response["practitioner"], stored, primary), measures


def _means(raters: list[Measures]) -> dict[str, Any]:
    """A measure that a rater lacks, such as the dose error without a matched herb, is the others' mean."""
    means = {}
    for name in dict.fromkeys(name for measures in raters for name in measures):
        values = [value for measures in raters if (value := measures.get(name)) is not None]
        means[name] = fmean(values) if values else None
    return means
