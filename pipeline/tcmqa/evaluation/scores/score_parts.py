"""Each model's scores, which are made again only when its replies, their items or the rules change."""

from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from tcmqa.core.config.protocols import Protocols
from tcmqa.core.stage import Part, Workbench
from tcmqa.core.storage.files import digest
from tcmqa.core.storage.outputs import Built, Output
from tcmqa.evaluation.scores.per_item import ITEM_COLUMNS, score_predictions
from tcmqa.formats import Rules
from tcmqa_schemas.corpus import Item
from tcmqa_schemas.results import ItemScore, Prediction


def score_parts(
    work: Workbench, corpus: Built, predictions: dict[str, Built], rules: Rules, protocols: Protocols
) -> dict[str, Built]:
    """By model."""
    if not predictions:
        return {}
    hashes = _item_hashes(corpus)
    wanted = []
    for key, predicted in predictions.items():
        inputs = (_of_answered(hashes, predicted), predicted.hashes[Prediction.table_name], rules, protocols)
        build = partial(_score, corpus, predicted, rules, protocols)
        wanted.append(Part(key, inputs, build, predicted.size(Prediction)))
    return work.parts("Scoring", wanted)


def _score(corpus: Built, predicted: Built, rules: Rules, protocols: Protocols) -> Output:
    items = corpus.table(Item, *ITEM_COLUMNS)
    return Output({ItemScore: score_predictions(predicted.table(Prediction), items, rules, protocols)})


def _item_hashes(corpus: Built) -> pa.Table:
    """Of all that scoring reads of an item."""
    items = corpus.columns(Item, *ITEM_COLUMNS)
    hashes = pa.array(map(digest, items), pa.string())
    return corpus.table(Item, "item_id").append_column("hash", hashes)


def _of_answered(item_hashes: pa.Table, predicted: Built) -> str:
    """An item that a model has no reply to, such as one of a new paper, changes none of its scores."""
    has_reply = pc.is_in(item_hashes["item_id"], predicted.table(Prediction, "item_id")["item_id"].combine_chunks())
    return digest(item_hashes["hash"].filter(has_reply).to_pylist())
