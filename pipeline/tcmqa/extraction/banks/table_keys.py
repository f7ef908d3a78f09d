"""A table of answers: numbers and answers in columns, perhaps several pairs side by side, or in rows."""

from dataclasses import dataclass, field
from itertools import pairwise, takewhile
from typing import NamedTuple

from tcmqa.core.text.columns import Columns
from tcmqa.core.text.letters import parse_letters
from tcmqa.core.text.normal_forms import name_key
from tcmqa.extraction.banks.column_names import KEY_COLUMNS
from tcmqa.extraction.banks.key_notes import corrected, disputes_the_key
from tcmqa.extraction.banks.table_rows import TableLine, printed_number
from tcmqa.extraction.spans import Span

_KEY = Columns(KEY_COLUMNS)
_OLD_ANSWERS = ("原答案", "原公布答案")
_SHORTEST_BARE_ROW = 3


@dataclass
class KeyCell:
    line: int  # its index among the lines
    number: int
    printed: str
    is_correction: bool = False
    explanation: str = ""
    section: str = ""
    spans: list[Span] = field(default_factory=list, compare=False)


@dataclass
class KeyTable:
    cells: list[KeyCell] = field(default_factory=list)
    taken: set[int] = field(default_factory=set)
    end: int = 0  # the first of the given rows that is not part of it


class _Cell(NamedTuple):
    text: str
    span: Span


class _Group(NamedTuple):
    """The places of one number and of what is said about it."""

    number: int
    places: dict[str, list[int]]  # by field


def key_table(rows: list[TableLine], start: int) -> KeyTable | None:
    """The key that starts at `rows[start]`, if one does."""
    return _in_columns(rows, start) or _in_rows(rows, start)


def _in_columns(rows: list[TableLine], start: int) -> KeyTable | None:
    header = rows[start]
    groups = _groups(header.cells)
    if not groups:
        return None
    table = KeyTable(end=start + 1)
    read: list[list[list[KeyCell]]] = []  # by row and group
    while table.end < len(rows) and not starts_a_key(rows[table.end]):
        row = rows[table.end]
        cells = _cells(row, len(header.cells))
        entries = [_entries(cells, group, header.cells) for group in groups]
        if row.fits(header) and None not in entries:
            read.append([found or [] for found in entries])
            table.taken |= {header.at, row.at}
        table.end += 1
    across = [cell for row_entries in read for found in row_entries for cell in found]
    down = [cell for at in range(len(groups)) for row_entries in read for cell in row_entries[at]]
    table.cells = min(down, across, key=_restarts)
    return table if table.taken else None


def _cells(row: TableLine, at_least: int) -> list[_Cell]:
    cells = list(map(_Cell, row.cells, row.spans))
    return cells + [_Cell("", Span(row.at, 0, 0))] * (at_least - len(cells))


def _restarts(cells: list[KeyCell]) -> int:
    return sum(after.number <= before.number for before, after in pairwise(cells))


def starts_a_key(row: TableLine) -> bool:
    return bool(_groups(row.cells)) or _field(row.cells[0]) == "number"


def _in_rows(rows: list[TableLine], start: int) -> KeyTable | None:
    """A row of numbers over a row of answers, and perhaps over corrections, marks or types."""
    top = rows[start]
    if _field(top.cells[0]) == "number":
        end = start + 1
        while end < len(rows) and rows[end].cells[0] and not starts_a_key(rows[end]):
            end += 1
        block = rows[start:end]
        names, skipped = [row.cells[0] for row in block], 1
    elif _counts_up(top.cells) and start + 1 < len(rows) and _are_answers(rows[start + 1].cells):
        block = rows[start : start + 2]
        names, skipped = ["number", "answer"], 0
    else:
        return None
    groups = _groups(names)
    if len(groups) != 1:
        return None
    known = [row for at, row in enumerate(block) if at == 0 or _field(names[at]) or len(row.cells) == len(top.cells)]
    if any(len(row.cells) != len(top.cells) for row in known):
        return None
    table = KeyTable(taken={row.at for row in known}, end=start + len(block))
    width = max(len(row.cells) for row in block)
    for column in list(zip(*(_cells(row, width) for row in block), strict=True))[skipped:]:
        entries = _entries(list(column), groups[0], names)
        if entries is None:
            return None
        table.cells += entries
    return table


def _counts_up(cells: list[str]) -> bool:
    numbers = [printed_number(cell) for cell in cells if cell]
    is_run = all(before is not None and after == before + 1 for before, after in pairwise(numbers))
    return is_run and len(numbers) >= _SHORTEST_BARE_ROW


def _are_answers(cells: list[str]) -> bool:
    return 2 * sum(bool(parse_letters(cell)) for cell in cells) > sum(map(bool, cells))


def _field(name: str) -> str | None:
    return _KEY.field_of(name) if 0 < len(name) < 30 else None


def _groups(names: list[str]) -> list[_Group]:
    """After a number and its answer, another number starts the next group, as does the first name once more."""
    fields = list(map(_field, names))
    stretches: list[dict[str, list[int]]] = [{}]
    for at, name in enumerate(fields):
        is_whole = {"number", "answer"} <= stretches[-1].keys()
        if is_whole and name in ("number", next(iter(stretches[-1]))) and "answer" in fields[at:]:
            stretches.append({})
        if name:
            stretches[-1].setdefault(name, []).append(at)
    groups = []
    for places in stretches:
        if "number" not in places or not places.keys() & {"answer", "correction"}:
            return []
        best = _KEY.plan(names[at] for at in places["number"])["number"]
        if "section" in stretches[0] and sum("section" in stretch for stretch in stretches) == 1:
            places["section"] = stretches[0]["section"]
        groups.append(
            _Group(next(at for at in places["number"] if names[at] == best), _with_corrections(places, names))
        )
    return groups


def _with_corrections(places: dict[str, list[int]], names: list[str]) -> dict[str, list[int]]:
    """Beside 原答案, a plain 答案 is the corrected one."""
    old = [at for at in places.get("answer", []) if name_key(names[at]) in _OLD_ANSWERS]
    new = [at for at in places.get("answer", []) if at not in old]
    return places | {"answer": old, "correction": new + places.get("correction", [])} if old else places


def _entries(cells: list[_Cell], group: _Group, names: list[str]) -> list[KeyCell] | None:
    """None if the cells are not understood. Two columns of answers give two entries, which may disagree."""

    def filled(name: str) -> list[str]:
        return [cells[at].text for at in group.places.get(name, []) if cells[at].text]

    number = printed_number(cells[group.number].text)
    if number is None:
        return None if cells[group.number].text or filled("answer") or filled("correction") else []
    corrections = [at for at in group.places.get("correction", []) if corrected(cells[at].text)]
    remarks = "".join(f"（{remark}）" for remark in filled("remark") if disputes_the_key(remark))
    explanation, section = "\n".join(filled("explanation")), next(iter(filled("section")), "")
    entries = {}
    for at in corrections[-1:] or group.places.get("answer", []):
        own = _with_overflow(cells, at, names)
        if printed := ",".join(cell.text for cell in own) + remarks:
            line, spans = own[0].span.line, [cell.span for cell in own]
            entries[printed] = KeyCell(line, number, printed, bool(corrections), explanation, section, spans)
    return list(entries.values())


def _with_overflow(cells: list[_Cell], at: int, names: list[str]) -> list[_Cell]:
    """In a CSV file, `A,C` without quotation marks spills into columns that have no name."""
    following = zip(cells[at + 1 :], names[at + 1 :], strict=False)
    spilled = takewhile(lambda pair: not pair[1] and parse_letters(pair[0].text), following)
    return [cells[at], *(cell for cell, _ in spilled)]
