"""Score replies to choice items. Sets of letters are bit masks here, so that a million replies take a second."""

import re
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tcmqa.core.config.protocols import Reading
from tcmqa.core.text.letters import LETTER, LETTERS
from tcmqa.formats.choice import read_choice, scan

_SIZE = 1 << len(LETTERS)
_SETS = ["".join(letter for at, letter in enumerate(LETTERS) if mask >> at & 1) for mask in range(_SIZE)]
_MASKS = {letters: mask for mask, letters in enumerate(_SETS)}
_SET_NAMES = pa.array(_SETS)
_COUNTS = np.array([len(letters) for letters in _SETS])
# Letters and perhaps a label: what such a reply chose depends neither on the question nor on the options' text.
_PLAIN = re.compile(
    r"[\s*(（【]{0,4}(?:(?:正确)?答案[是为]?|Answer:|选)?[\s*:：(（】]{0,4}"
    rf"{LETTER}(?:[,、 ]{{0,2}}{LETTER}){{0,9}}[\s*.。)）】]{{0,4}}|\s*"
)
MARGIN_EDGES = (0, 0.5, 1, 2, 4, 8)
MARGIN_BINS = [f"margin={low}-{high}" for low, high in zip(MARGIN_EDGES, [*MARGIN_EDGES[1:], "inf"], strict=True)]


def score_choices(replies: pa.Table, headline: Reading, of_text: Reading) -> pa.Table:
    """`replies` has the columns of predictions, with each one's item's `answer`, `also_right`, `format` and `options`.

    `accuracy` goes by the `headline` reading, and is null where that has nothing to read. One token cannot name
    several letters, so multi-answer items always go by the reading `of_text`.
    """
    widths = pc.utf8_length(replies["option_order"]).to_numpy()
    key = _per_value(replies["answer"], _MASKS.__getitem__)
    also_right = _per_value(replies["also_right"], _MASKS.__getitem__)

    def is_right(masks: np.ndarray) -> np.ndarray:
        return np.asarray((masks == key) | ((_COUNTS[masks] == 1) & (masks & also_right > 0)))

    is_multi = pc.equal(replies["format"], "multi_choice").to_numpy()
    scanned = _per_value(replies["output"], lambda text: _MASKS[scan(text, len(LETTERS))]) & (
        (1 << np.maximum(widths, 5)) - 1
    )
    read, rules = _read_carefully(replies, widths)
    first = _FirstTokens(replies, ~is_multi)
    by_first_token = ~is_multi & (headline == "first_token")
    written = read if of_text == "careful" else scanned
    shown = np.where(by_first_token, first.shown, written)
    scanned, read, chosen = (_in_item_order(masks, replies["option_order"]) for masks in (scanned, read, shown))
    common, named = _COUNTS[chosen & key], _COUNTS[chosen]
    columns: dict[str, Any] = {
        "item_id": replies["item_id"],
        "scan": _SET_NAMES.take(scanned),
        "reading": _SET_NAMES.take(read),
        "rule": rules,
        "chosen": _SET_NAMES.take(chosen),
        "accuracy": _only(~by_first_token | first.is_scored, is_right(chosen)),
        "accuracy_read": is_right(read),
        "unreadable": read == 0,
        "cut_off": pc.equal(replies["finish"], "length").to_numpy(),
        "too_long": pc.equal(replies["finish"], "too_long").to_numpy(),
        "refused": pc.equal(replies["finish"], "refused").to_numpy(),
        "letter_chosen": _only(~is_multi, np.where(_COUNTS[shown] == 1, np.log2(np.maximum(shown, 1)), -1)),
        "precision": _only(is_multi, common / np.maximum(named, 1)),
        "recall": _only(is_multi, common / _COUNTS[key]),
        "f1": _only(is_multi, 2 * common / (named + _COUNTS[key])),
        "options_named": _only(is_multi, named),
    }
    if headline == "first_token":
        columns["accuracy_generated"] = is_right(_in_item_order(written, replies["option_order"]))
    if replies["letter_logprobs"].null_count < len(replies):
        columns |= first.columns(is_right)
    return pa.table(
        {name: _measure(values) if isinstance(values, np.ndarray) else values for name, values in columns.items()}
    )


def _only(where: np.ndarray, values: np.ndarray) -> np.ndarray:
    return np.where(where, values, np.nan)


def _measure(values: np.ndarray) -> pa.Array:
    return pa.array(values.astype(np.float64), from_pandas=True)


def _per_value(column: pa.ChunkedArray, function: Any) -> np.ndarray:
    encoded = pc.dictionary_encode(column.combine_chunks())
    return np.asarray(
        np.array([function(value) for value in encoded.dictionary.to_pylist()], np.int64)[encoded.indices.to_numpy()]
    )


def _read_carefully(replies: pa.Table, widths: np.ndarray) -> tuple[np.ndarray, pa.Array]:
    encoded = pc.dictionary_encode(replies["output"].combine_chunks())
    texts, indices = encoded.dictionary.to_pylist(), encoded.indices.to_numpy()
    plain = [read_choice(text, [""] * len(LETTERS)) if _PLAIN.fullmatch(text) else None for text in texts]
    masks = np.array([_MASKS[reading.letters] if reading else -1 for reading in plain], np.int64)[indices]
    rules = np.array([reading and reading.rule for reading in plain], object)[indices]
    # A letter beyond the options needs their text after all, and so do letters that may be an option, such as ACE.
    needs_item = (masks < 0) | (masks >> widths > 0)
    several = np.flatnonzero(~needs_item & (_COUNTS[masks] > 1))
    listed = replies["options"].take(several).combine_chunks()
    is_letters = pc.match_substring_regex(listed.flatten(), rf"(?i)^\PL*(?:[{LETTERS}Ａ-Ｊ]\PL*){{2,}}$")
    needs_item[several[pc.list_parent_indices(listed).filter(is_letters).to_numpy()]] = True
    rows = np.flatnonzero(needs_item)
    taken = replies.select(["options", "option_order", "question", "format"]).take(rows).to_pydict()
    for row, options, order, question, format_name in zip(rows.tolist(), *taken.values(), strict=True):
        shown = options if LETTERS.startswith(order) else [options[LETTERS.index(letter)] for letter in order]
        reading = read_choice(texts[indices[row]], shown, question, several=format_name == "multi_choice")
        masks[row], rules[row] = _MASKS[reading.letters], reading.rule
    return masks, pa.array(rules, pa.string())


@cache
def _remapping(order: str) -> np.ndarray:
    targets = [LETTERS.index(letter) for letter in order + LETTERS[len(order) :]]
    return np.asarray(np.sum([(np.arange(_SIZE) >> at & 1) << target for at, target in enumerate(targets)], axis=0))


def _in_item_order(masks: np.ndarray, orders: pa.ChunkedArray) -> np.ndarray:
    encoded = pc.dictionary_encode(orders.combine_chunks())
    tables = np.array([_remapping(order) for order in encoded.dictionary.to_pylist()])
    return np.asarray(tables[encoded.indices.to_numpy(), masks])


class _FirstTokens:
    def __init__(self, replies: pa.Table, is_single: np.ndarray) -> None:
        self._replies = replies
        listed = replies["letter_logprobs"].combine_chunks()
        lengths = pc.fill_null(pc.list_value_length(listed), 0).to_numpy()
        self._logprobs = np.full((len(replies), max(lengths.max(), 2)), -np.inf)
        self._logprobs[np.arange(self._logprobs.shape[1]) < lengths[:, None]] = listed.flatten().to_numpy()
        # argmax takes the first of equals, so a tie goes to the earlier letter.
        self.shown = np.where(self._logprobs.max(axis=1) > -np.inf, 1 << self._logprobs.argmax(axis=1), 0)
        self._has_top = (lengths > 0) & is_single
        is_unanswered = pc.is_in(replies["finish"], pa.array(["too_long", "refused"])).to_numpy()
        self.is_scored = self._has_top | (is_unanswered & is_single)

    def columns(self, is_right: Callable[[np.ndarray], np.ndarray]) -> dict[str, Any]:
        second, best = np.sort(self._logprobs, axis=1)[:, -2:].T
        chosen = _in_item_order(self.shown, self._replies["option_order"])
        has_margin = self._has_top & (second > -np.inf)
        margin = np.subtract(best, second, out=np.full(len(best), np.nan), where=has_margin)
        bins = np.searchsorted(MARGIN_EDGES, np.nan_to_num(margin), side="right") - 1
        is_letter = pc.fill_null(self._replies["first_is_letter"], False).to_numpy()
        return {
            "first_token": _SET_NAMES.take(pa.array(chosen, mask=~self._has_top)),
            "margin_bin": pa.array(MARGIN_BINS).take(pa.array(bins, mask=~has_margin)),
            "accuracy_logprob": _only(self.is_scored, is_right(chosen)),
            "logprob_tie": _only(self.is_scored, margin == 0),
            "first_token_is_letter": _only(self.is_scored, is_letter),
            "letter_mass": _only(self.is_scored, np.exp(self._logprobs).sum(axis=1)),
            "margin": margin,
        }
