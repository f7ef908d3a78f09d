"""The order in which the options of a recorded rotation were asked."""

from collections import defaultdict

import pyarrow as pa
import pyarrow.compute as pc

from tcmqa.core.config.protocols import ROTATION
from tcmqa.core.storage.parquet import with_column
from tcmqa.corpus.identity import followed_by
from tcmqa.errors import ModelError
from tcmqa.evaluation.predictions.prompts import rotations


def with_rotated_orders(replies: pa.Table, items: pa.Table) -> pa.Table:
    """`option_order` is so far what each row names, by its options or its id.

    Where an item's rows each name another order, those are as asked. Where all name one, that is turned by `rotation`.
    """
    rows = pc.indices_nonzero(pc.equal(replies["protocol"], ROTATION)).to_pylist()
    if not rows:
        return replies
    options = dict(zip(items["item_id"].to_pylist(), items["options"].to_pylist(), strict=True))
    item_ids, turns, orders = (replies[name].to_pylist() for name in ("item_id", "rotation", "option_order"))
    by_item = defaultdict(list)
    for row in rows:
        by_item[item_ids[row]].append(row)
    for item_id, own in by_item.items():
        named = {orders[row] for row in own}
        if len(named) == 1:
            turned = rotations(options[item_id])
            for row in own:
                orders[row] = followed_by(turned[turns[row]], orders[row])
        elif len(named) < len(own):
            raise ModelError(
                f"the rotations of item {item_id} name some option orders twice, so it is unclear how they were "
                "asked; give each row the `options` that it was asked with, or none"
            )
    return with_column(replies, "option_order", orders)
