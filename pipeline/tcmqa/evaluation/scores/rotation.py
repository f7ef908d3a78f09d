"""One row per item from its replies under every rotation of its options."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tcmqa.core.text.letters import LETTERS
from tcmqa.evaluation.predictions.prompts import rotations

_AVERAGED = ("unreadable", "cut_off", "too_long", "refused")


def score_rotations(replies: pa.Table, each: pa.Table) -> pa.Table:
    """`each` scores the `replies` one by one. An item counts only once all its rotations have replies."""
    frame = each.select(["item_id", "accuracy", "accuracy_read", *_AVERAGED]).to_pandas()
    frame["accuracy_rotation_mean"] = frame["accuracy"]
    chosen = each["letter_chosen"].to_numpy()
    orders, answers = replies["option_order"].to_pylist(), replies["answer"].to_pylist()
    key_at = np.array([order.find(answer) for order, answer in zip(orders, answers, strict=True)])
    key_at = np.where(frame["accuracy"] == 1, chosen, key_at)  # where either of two is right, the one chosen
    for position, letter in enumerate(LETTERS[: max(map(len, orders))]):
        bias = (chosen == position).astype(float) - (key_at == position)
        frame[f"position_bias_{letter.lower()}"] = np.where(np.isnan(chosen), np.nan, bias)
    groups = frame.groupby("item_id")
    scores = groups.mean()
    scores[["accuracy", "accuracy_read"]] = groups[["accuracy", "accuracy_read"]].min()
    scores[list(_AVERAGED)] = groups[list(_AVERAGED)].max()
    firsts = replies.filter(pc.field("rotation") == 0).select(["item_id", "options"]).to_pydict()
    due = {
        item_id: len(rotations(options)) for item_id, options in zip(firsts["item_id"], firsts["options"], strict=True)
    }
    whole = scores[groups.size() == scores.index.map(due)].reset_index()
    table = pa.Table.from_pandas(whole, preserve_index=False).replace_schema_metadata()
    return table.set_column(0, "item_id", table["item_id"].cast(pa.string()))
