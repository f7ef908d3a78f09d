"""One row per item from its repeated replies: their mean, their vote, and how far they agree."""

from collections import Counter
from math import comb
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tcmqa.core.storage.parquet import with_column

NO_ANSWER = "-"
# The first token's odds are the same in every sample, and a letter has no mean. These are the first sample's.
_NOT_AVERAGED = (
    *("first_token", "margin_bin", "margin", "accuracy_logprob", "logprob_tie", "first_token_is_letter"),
    *("letter_mass", "letter_chosen", "item_id"),
)


class Vote(NamedTuple):
    answer: str  # empty if no sample gave one
    is_tie: bool
    agreement: float | None  # the share of pairs of samples that give the same answer


def vote(answers: list[str]) -> Vote:
    """A sample without an answer has no vote, and agrees with none. A tie goes to the answer that came first."""
    counted = Counter(filter(None, answers)).most_common()
    pairs = comb(len(answers), 2)
    return Vote(
        answer=counted[0][0] if counted else "",
        is_tie=len(counted) > 1 and counted[0][1] == counted[1][1],
        agreement=sum(comb(count, 2) for _, count in counted) / pairs if pairs else None,
    )


def score_samples(replies: pa.Table, each: pa.Table) -> pa.Table:
    """`each` scores the `replies` one by one. An item counts only once all its samples have replies."""
    averaged = [c.name for c in each.schema if pa.types.is_floating(c.type) and c.name not in _NOT_AVERAGED]
    each = each.append_column("row", pa.array(np.arange(len(each))))
    each = each.take(pc.sort_indices(replies, [("item_id", "ascending"), ("sample", "ascending")]))
    aggregations = [("row", "list"), *((name, "mean") for name in averaged)]
    groups = each.group_by("item_id", use_threads=False).aggregate(aggregations)
    due = replies["samples"].take(pc.list_element(groups["row_list"], 0))
    groups = groups.filter(pc.equal(pc.list_value_length(groups["row_list"]), due))
    each = each.sort_by("row")
    firsts = pc.list_element(groups["row_list"], 0)
    scores = each.select([name for name in each.column_names if name in _NOT_AVERAGED]).take(firsts)
    for name in averaged:
        scores = with_column(scores, name, groups[f"{name}_mean"])
    if "chosen" not in each.column_names:
        return scores
    chosen = each["chosen"].to_pylist()
    answers = [[chosen[row] for row in rows] for rows in groups["row_list"].to_pylist()]
    keys = replies.select(["answer", "also_right"]).take(firsts).to_pylist()
    return _with_votes(scores, answers, [{key["answer"], *key["also_right"]} for key in keys])


def _with_votes(scores: pa.Table, answers: list[list[str]], keys: list[set[str]]) -> pa.Table:
    votes = list(map(vote, answers))
    labels = {
        "sample_answers": [" ".join(answer or NO_ANSWER for answer in given) for given in answers],
        "majority_answer": [found.answer for found in votes],
    }
    measures = {
        "accuracy_majority": [float(found.answer in key) for found, key in zip(votes, keys, strict=True)],
        "majority_tie": [float(found.is_tie) for found in votes],
        "sample_agreement": [found.agreement for found in votes],
        "samples_unanimous": [None if found.agreement is None else float(found.agreement == 1) for found in votes],
    }
    for name, texts in labels.items():
        scores = scores.append_column(name, pa.array(texts, pa.string()))
    for name, values in measures.items():
        scores = scores.append_column(name, pa.array(values, pa.float64()))
    return scores
