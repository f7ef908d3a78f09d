"""Records in batches of a steady size. A long record is cut into pieces that overlap."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from tcmqa.evaluation.overlap.reading.records import Record

BATCH_CHARACTERS = 1 << 18
PIECE_CHARACTERS = 1 << 18
MARGIN = 30_000  # more than the longest question and what is sought around it


class Piece(NamedTuple):
    record: int
    line: int
    text: str
    # What starts outside these is only context here, and is another piece's to find.
    start: int
    end: int


def pieces_of(records: Iterable[Record], counts_lines: bool) -> Iterator[Piece]:
    for number, parts in groupby(records, attrgetter("number")):
        texts: list[str] = []
        size = start = line = 0
        for part in parts:
            line = line or part.line
            texts.append(part.text)
            size += len(part.text)
            if size <= PIECE_CHARACTERS + 2 * MARGIN:
                continue
            text, at = "".join(texts), 0
            while size - at > PIECE_CHARACTERS + 2 * MARGIN:
                end = start + PIECE_CHARACTERS
                yield Piece(number, line, text[at : at + end + MARGIN], start, end)
                line += text.count("\n", at, at + end - MARGIN) if counts_lines else 0
                at, start = at + end - MARGIN, MARGIN
            texts, size = [text[at:]], size - at
        yield Piece(number, line, "".join(texts), start, size)


def in_batches(pieces: Iterator[Piece]) -> Iterator[list[Piece]]:
    """What was read before a fault is still handed out."""
    batch: list[Piece] = []
    size = 0
    try:
        for piece in pieces:
            batch.append(piece)
            size += len(piece.text) + 20
            if size >= BATCH_CHARACTERS:
                yield batch
                batch, size = [], 0
    except Exception:
        yield batch
        raise
    yield batch
