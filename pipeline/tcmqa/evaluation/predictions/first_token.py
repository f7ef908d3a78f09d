"""The letters' share of a reply's likeliest first tokens."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tcmqa.core.text.letters import LETTERS
from tcmqa.core.text.normal_forms import narrow

_LETTER_AT = {letter: position for position, letter in enumerate(LETTERS)}


def letter_columns(replies: pa.Table) -> dict[str, pa.Array]:
    """A log-probability per shown letter, and whether the likeliest token is a letter.

    Spellings of a letter add up, and a letter outside the top tokens has minus infinity. The first token of a reply
    that holds a thought is the thought's, and gives neither.
    """
    rows, widths = len(replies), pc.utf8_length(replies["option_order"]).to_numpy()
    tokens, logprobs = replies["tokens"].combine_chunks(), replies["logprobs"].combine_chunks()
    counts = pc.fill_null(pc.list_value_length(tokens), 0).to_numpy()
    absent = (counts == 0) | (widths == 0) | replies["thought"].is_valid().to_numpy()
    encoded = pc.dictionary_encode(tokens.flatten())
    spellings = [
        _LETTER_AT.get(narrow(token).strip().lstrip("▁Ġ"), len(LETTERS)) for token in encoded.dictionary.to_pylist()
    ]
    letters = np.array(spellings, np.int8)[encoded.indices.to_numpy()]
    row_of = np.repeat(np.arange(rows), counts)
    values = logprobs.flatten().to_numpy()
    is_letter = letters < widths[row_of]
    totals = np.full((rows, len(LETTERS)), -np.inf)
    np.logaddexp.at(totals, (row_of[is_letter], letters[is_letter]), values[is_letter])
    top_is_letter = np.zeros(rows, bool)
    if len(values):
        starts = (np.cumsum(counts) - counts)[counts > 0]
        best_letter = np.maximum.reduceat(np.where(is_letter, values, -np.inf), starts)
        top_is_letter[counts > 0] = best_letter >= np.maximum.reduceat(values, starts)
    kept = np.where(absent, 0, widths)
    offsets = np.concatenate([[0], np.cumsum(kept)]).astype(np.int32)
    flat = totals[np.arange(len(LETTERS)) < kept[:, None]]
    return {
        "letter_logprobs": pa.ListArray.from_arrays(offsets, flat, mask=pa.array(absent)),
        "first_is_letter": pa.array(top_is_letter, mask=absent),
    }
