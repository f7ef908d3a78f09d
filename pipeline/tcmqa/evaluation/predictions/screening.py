"""The sample that a model with `precision` is asked. Its size is fixed before any reply is seen."""

import math
import random
from collections import defaultdict
from collections.abc import Iterable
from typing import Annotated

from tcmqa.core.storage.files import digest
from tcmqa.core.storage.outputs import Built
from tcmqa.corpus.all_items import asked_items
from tcmqa.evaluation.intervals import Z
from tcmqa_schemas.corpus import ItemId, ItemSource
from tcmqa_schemas.tables import TableRow, table

# For the items that flags will take out. They apply at scoring, so that a flag asks nothing.
_HEADROOM = 1.05


@table("sample")
class SampledItem(TableRow):
    """An item of a model's sample"""

    task: Annotated[str, "The task that it was drawn for"]
    item_id: ItemId


def sample_size(items: int, points: float) -> int:
    """For a 95% interval of ± so many points on the score over all the items, whatever that score is."""
    if_endless = (Z * 0.5 / (points / 100)) ** 2
    return min(math.ceil(_HEADROOM * if_endless / (1 + (if_endless - 1) / items)), items)


def drawing_order(strata: Iterable[list[str]], seed: int) -> list[str]:
    """Any start of it is a sample with each stratum in proportion, so a larger sample holds a smaller one.

    A stratum's items are spread evenly from a random offset, which gives every item the same chance.
    """
    places = []
    for item_ids in strata:
        shuffled = sorted(item_ids, key=lambda item_id: digest(seed, item_id))
        offset = random.Random(digest(seed, "offset", min(item_ids))).random()
        places += [((rank + offset) / len(shuffled), item_id) for rank, item_id in enumerate(shuffled)]
    return [item_id for _, item_id in sorted(places)]


def draw_sample(corpus: Built, limit: int | None, points: float, seed: int) -> list[SampledItem]:
    """Of each task, by source and format, as evidence/estimates.sql has the strata."""
    asked = asked_items(corpus, limit, "item_id", "format", "status").to_pydict()
    formats = {item_id: format_ for item_id, format_, status in zip(*asked.values(), strict=True) if status == "kept"}
    copies = list(corpus.columns(ItemSource, "task", "item_id", "document_id", "merged"))
    sources = {item_id: document_id for _, item_id, document_id, merged in copies if not merged}
    tasks: dict[str, dict[tuple[str, str], list[str]]] = defaultdict(lambda: defaultdict(list))
    for task, item_id in sorted({(task, item_id) for task, item_id, _, _ in copies if item_id in formats}):
        tasks[task][sources[item_id], formats[item_id]].append(item_id)
    sample = []
    for task, strata in tasks.items():
        order = drawing_order(strata.values(), seed)
        sample += [SampledItem(task, item_id) for item_id in sorted(order[: sample_size(len(order), points)])]
    return sample
