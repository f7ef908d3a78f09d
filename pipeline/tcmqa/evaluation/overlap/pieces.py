"""Records in batches of a steady size. A long record is cut into pieces that overlap."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from tcmqa.evaluation.overlap.reading.records import Record

BATCH_CHARACTERS = 1 << 18
PIECE_CHARACTERS = 1 << 18
_COST_OF_A_RECORD = 20  # so that empty ones fill a batch too
MARGIN = 30_000  # more than the longest question and what is sought around it


class Piece(NamedTuple):
    record: int
    line: int
    text: str
    # What starts outside these is only context here, and is another piece's to find.
    start: int
    end: int


class _Cutter:
    """Holds what is not yet handed out of one record."""

    def __init__(self, first: Record, counts_lines: bool) -> None:
        self.number, self._line, self._counts_lines = first.number, first.line, counts_lines
        self._texts: list[str] = []
        self._size = self._start = 0

    def add(self, text: str) -> Iterator[Piece]:
        self._texts.append(text)
        self._size += len(text)
        if self._size <= PIECE_CHARACTERS + 2 * MARGIN:
            return
        text, at = "".join(self._texts), 0
        while len(text) - at > PIECE_CHARACTERS + 2 * MARGIN:
            end = self._start + PIECE_CHARACTERS
            yield Piece(self.number, self._line, text[at : at + end + MARGIN], self._start, end)
            self._line += text.count("\n", at, at + end - MARGIN) if self._counts_lines else 0
            at, self._start = at + end - MARGIN, MARGIN
        self._texts, self._size = [text[at:]], len(text) - at

    def rest(self) -> Piece:
        return Piece(self.number, self._line, "".join(self._texts), self._start, self._size)


def in_batches(records: Iterable[Record], counts_lines: bool) -> Iterator[list[Piece]]:
    """What was read before a fault is handed out before that is raised."""
    batch: list[Piece] = []
    size, cutter, fault = 0, None, None
    try:
        for record in records:
            if cutter and cutter.number != record.number:
                batch.append(cutter.rest())
                size, cutter = size + len(batch[-1].text) + _COST_OF_A_RECORD, None
            if size >= BATCH_CHARACTERS:
                yield batch
                batch, size = [], 0
            cutter = cutter or _Cutter(record, counts_lines)
            for piece in cutter.add(record.text):
                yield [*batch, piece]
                batch, size = [], 0
    except Exception as error:
        fault = error
    yield [*batch, cutter.rest()] if cutter else batch
    if fault:
        raise fault
