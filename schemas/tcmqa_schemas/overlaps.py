"""The published tables about what models were trained on. They hold places in training files, and no text."""

from typing import Annotated

import pyarrow as pa

from tcmqa_schemas.corpus import ItemId
from tcmqa_schemas.tables import TableRow, table

OK, SKIPPED = "ok", "skipped"
_Key = Annotated[str, "The model's key in the config"]
_Path = Annotated[str, "The training file, from the project's folder; one outside it is …/ and the end of its path"]


@table("overlaps")
class Overlap(TableRow):
    """A record of a model's training data that holds an item's question and answer; at most five per item and file"""

    model: _Key
    item_id: ItemId
    path: _Path
    line: Annotated[
        int, "Where the record starts, from 1; in text, the question's line; in Parquet, the row", pa.int64()
    ]
    kind: Annotated[str, "whole_item if it has every option too, or else question_and_answer"]
    record: Annotated[int, "Which record of the file it is, from 1", pa.int64()]
    edits: Annotated[int, "By how many characters its question differs from the item's, apart from framing words"]
    repeats: Annotated[int, "How many records of the file hold the item, with those that have no row", pa.int64()]


@table("training_files")
class TrainingFile(TableRow):
    """A file that a model's `training_data` names, or a pattern there that names none"""

    model: _Key
    path: _Path
    sha256: Annotated[str | None, "Of its bytes; null if it could not be opened"]
    records: Annotated[int, "How many records were searched", pa.int64()]
    status: Annotated[
        str,
        "ok if an item without a hit is not in it; skipped if it is no data; or missing, empty, damaged or unreadable",
    ]
    reason: Annotated[str | None, "Why it was skipped, or what is wrong with it or with some of its records"]
    unreadable: Annotated[int, "How many records were malformed", pa.int64()] = 0
    first_unreadable_line: Annotated[int | None, "Where the first of those starts", pa.int64()] = None
    items: Annotated[int, "How many items it holds with their answers"] = 0
