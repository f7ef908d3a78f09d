"""Scan one training file, in memory that grows with neither the file nor its hits."""

import gzip
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import groupby
from operator import attrgetter
from pathlib import Path

from tcmqa.core.limits import MB
from tcmqa.core.progress import track
from tcmqa.errors import InputError
from tcmqa.evaluation.overlap.findings import DAMAGED, HITS_KEPT, KINDS, SEEN, UNREADABLE, Condition, Findings, Hit
from tcmqa.evaluation.overlap.matcher import Matcher
from tcmqa.evaluation.overlap.pieces import Piece, in_batches
from tcmqa.evaluation.overlap.reading import streams
from tcmqa.evaluation.overlap.reading.layouts import records_in
from tcmqa.evaluation.overlap.reading.records import Faults

_SLOW_FROM_MB = 50
_DAMAGE = (InputError, EOFError, zlib.error, gzip.BadGzipFile, UnicodeError)


class _Tally:
    def __init__(self) -> None:
        self.hits: list[Hit] = []
        self.records: Counter[str] = Counter()
        self._counts: Counter[tuple[str, bool]] = Counter()  # by item, and whether it was seen
        self._strongest: dict[str, str] = {}
        self._last_places: dict[tuple[str, bool], int] = {}
        self._last_place = -1

    def add(self, hits: list[Hit], place: int) -> None:
        """Of one record, or of one line of text. A long one may come in several calls."""
        strongest = {hit.item_id: hit for hit in sorted(hits, key=_strength, reverse=True)}
        if place != self._last_place:
            self.records[min(hits, key=_strength).kind] += 1
            self._last_place = place
        for item_id, hit in sorted(strongest.items()):
            key = item_id, hit.kind in SEEN
            if self._last_places.get(key) == place:
                continue
            self._last_places[key] = place
            self._counts[key] += 1
            self._strongest[item_id] = min(hit.kind, self._strongest.get(item_id, hit.kind), key=KINDS.index)
            if self._counts[key] <= HITS_KEPT:
                self.hits.append(hit)

    def findings(self, condition: Condition) -> Findings:
        for hit in self.hits:
            hit.repeats = self._counts[hit.item_id, hit.kind in SEEN]
        items = Counter(self._strongest.values())
        return Findings(condition, self.hits, *({kind: by[kind] for kind in KINDS} for by in (self.records, items)))


def _strength(hit: Hit) -> tuple[int, int]:
    return KINDS.index(hit.kind), hit.edits


def scan_file(path: Path, matcher: Matcher, name: str, on_hit: Callable[[Hit], None] = lambda hit: None) -> Findings:
    """`on_hit` gets every hit, also those that are not kept. Only a fault of the disk is raised, as an OSError."""
    tally, faults = _Tally(), Faults()
    records, has_text, megabytes = 0, False, -(-path.stat().st_size // MB)
    try:
        with streams.opened(path) as stream, track(f"MB of {name}", megabytes, megabytes >= _SLOW_FROM_MB) as advance:
            is_text, done = stream.layout == streams.TEXT, 0
            for batch in in_batches(records_in(stream, faults), is_text):
                for place, group in groupby(
                    _hits(matcher, batch, is_text), attrgetter("line" if is_text else "record")
                ):
                    tally.add(hits := list(group), place)
                    for hit in hits:
                        on_hit(hit)
                for piece in batch:
                    faults.check_legibility(piece.record, piece.line, piece.text)
                records = batch[-1].record if batch else records
                has_text = has_text or any(any(map(str.isalpha, piece.text)) for piece in batch)
                position = megabytes if stream.raw.closed else max(done, stream.raw.tell() // MB)
                advance(position - done)
                done = position
            advance(megabytes - done)
    except _DAMAGE as error:
        condition = faults.condition(records, has_text)
        condition.status = DAMAGED if records or not isinstance(error, InputError) else UNREADABLE
        condition.reason = _cause(error) + (f". Only its first {records:,} records were searched" if records else "")
        return tally.findings(condition)
    return tally.findings(faults.condition(records, has_text))


def _cause(error: Exception) -> str:
    if isinstance(error, InputError):
        return error.cause
    if isinstance(error, UnicodeError):
        return "its UTF-16 or UTF-32 is damaged or cut off"
    return "its gzip data is cut off" if isinstance(error, EOFError) else "its gzip data is damaged"


def _hits(matcher: Matcher, batch: list[Piece], is_text: bool) -> Iterator[Hit]:
    for at, in_piece in groupby(matcher.find([piece.text for piece in batch]), attrgetter("text")):
        piece = batch[at]
        line, counted = piece.line, 0
        for found in in_piece:
            if not piece.start <= found.at < piece.end:
                continue
            more_lines = 0
            if is_text:
                line, counted = line + piece.text.count("\n", counted, found.at), found.at
                more_lines = piece.text.count("\n", found.at, found.last)
            yield Hit(found.item_id, found.kind, line, line + more_lines, piece.record, found.edits)
