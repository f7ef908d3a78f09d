"""Options set in a grid wrap inside their cells. Read row by row, one option's end would go to another."""

import itertools
from collections import defaultdict
from dataclasses import dataclass, replace
from functools import reduce

from tcmqa.core.text.letters import LETTERS
from tcmqa.readers.pages.columns import Column, first_word_width
from tcmqa.readers.pages.line import Segment, Strip
from tcmqa.readers.pages.list_labels import opens_answer, opens_anything, opens_entry, opens_part, option_rank
from tcmqa.readers.pages.option_rows import inner_starts, levelled, option_cells
from tcmqa.readers.pages.segments import joined, joined_across, joined_down

UNPLACED = "options stand side by side, and it is unclear which of them a wrapped line belongs to"

# In line heights.
_MARGINS = 2.2  # of a full cell, before the next one starts
_HANGING = 2.5
_FARTHEST_BELOW = 1.5
_MOST_LINES = 12  # of a cell


@dataclass
class _OptionRow:
    """The row that the next line may carry on."""

    column: Column
    at: int
    cells: Strip
    edges: list[float]  # where each cell starts, and where the last one ends
    ends: list[Segment | None]  # each cell's last line, while it may go on
    bottom: float
    is_grid: bool  # rather than a paragraph that holds several options

    def cell_at(self, x: float) -> int:
        return max(sum(edge < x + 3 for edge in self.edges[: len(self.cells)]) - 1, 0)

    def is_full(self, at: int, below: Segment) -> bool:
        end = self.ends[at]
        return end is not None and self.edges[at + 1] - end.x1 < _MARGINS * end.height + first_word_width(below)

    def write(self) -> None:
        row = self.column.rows[self.at]
        if row[0].grid:
            whole = reduce(lambda left, right: joined(left, "  ", right), self.cells)
            row[0] = replace(row[0], text=whole.text, marks=whole.marks, doubt=whole.doubt, joined_from=whole.pieces)
        else:
            row[:] = self.cells

    def doubt(self) -> None:
        self.cells = [replace(cell, doubt=cell.doubt or UNPLACED) for cell in self.cells]
        self.write()


def tab_stops(columns: list[Column]) -> set[int]:
    """Where options start after gaps of different widths; in steps of two points."""
    gaps = defaultdict(list)
    for column in columns:
        for row in column.rows:
            if len(row) > 1:
                for before, cell in itertools.pairwise(option_cells(row)):
                    gaps[round(cell.x0 / 2)].append((cell.x0 - before.x1) / cell.height)
    return {stop for stop, widths in gaps.items() if max(widths) - min(widths) > 0.8}


def unwrap_cells(columns: list[Column], stops: set[int]) -> None:
    """Join each cell's further lines to its first, through all of a document's columns."""
    above: _OptionRow | None = None
    for column in columns:
        rows, column.rows = levelled(column.rows), []
        for at, row in enumerate(rows):
            parts, further = _parts(row), rows[at + 1 : at + _MOST_LINES]
            if above and not _opens_options(parts, above) and not (row[0].table and at):
                shift = 0 if above.column is column else _shift(above, column, rows)
                moved = [replace(part, x0=part.x0 + shift, x1=part.x1 + shift) for part in parts]
                if _carry_on(above, moved, column, further):
                    continue
                if _may_carry_on(above, moved, column):
                    above.doubt()
                    row = [replace(segment, doubt=segment.doubt or UNPLACED) for segment in row]
            column.rows.append(row)
            above = _option_row(column, parts, above, stops)
            if above and not above.is_grid and (following := _next_options(above, further)):
                above.is_grid = _is_at_stops(following, stops)


def _parts(row: Strip) -> Strip:
    return list(row[0].parts) if len(row) == 1 and row[0].parts else row


def _shift(above: _OptionRow, column: Column, rows: list[Strip]) -> float:
    """From this column to the row's. A column that holds only the ends of cells does not show its own left edge."""
    has_edge = any(option_rank(row[0].text) or opens_part(row[0].text) for row in rows) or len(rows) > _MOST_LINES
    return above.column.left - column.left if has_edge or column.left > above.column.right else 0


def _opens_options(row: Strip, above: _OptionRow) -> bool:
    """`B 超` may as well be the end of a cell, so a bare letter has to fit into the list."""
    rank = option_rank(row[0].text)
    fits = rank == ord(LETTERS[0]) or rank > option_rank(above.cells[0].text)
    return bool(rank) and (fits or opens_entry(row[0].text))


def _option_row(column: Column, row: Strip, above: _OptionRow | None, stops: set[int]) -> _OptionRow | None:
    printed = column.rows[-1]
    if (len(row) == 1 and not option_rank(row[0].text)) or printed[0].table:
        return None
    cells = option_cells(row)
    if not cells or (any(segment.grid for segment in printed) and not (len(printed) == 1 and printed[0].parts)):
        return None
    edges = [*(cell.x0 for cell in cells), column.right]
    is_grid = bool(printed[0].grid) or _is_at_stops(cells, stops)
    if above and above.is_grid and option_rank(cells[0].text) > option_rank(above.cells[0].text):
        known = [x - above.column.left + column.left for x in above.edges]
        is_in_line = all(abs(one - other) < 3 for one, other in zip(edges[:-1], known, strict=False))
        is_grid = is_grid or is_in_line
        if is_in_line and len(known) > len(edges) and cells[-1].x1 < known[len(cells)]:
            edges = known  # a last row with empty cells
    if len(cells) > 1 and len(edges) == len(cells) + 1 and is_grid:
        # Cells are mostly alike in width, and a grid may be wider than the column's longest line.
        width = edges[-2] - edges[-3]
        edges[-1] = edges[-2] + width if cells[-1].x1 < edges[-2] + width else column.right
    if len(edges) == 2 and not inner_starts(cells[0]):
        return None
    return _OptionRow(column, len(column.rows) - 1, cells, edges, list(cells), max(s.y1 for s in row), is_grid)


def _is_at_stops(cells: Strip, stops: set[int]) -> bool:
    return any(round(cell.x0 / 2) in stops for cell in cells[1:])


def _is_near(above: _OptionRow, row: Strip, column: Column) -> bool:
    return above.column is not column or row[0].y0 - above.bottom < _FARTHEST_BELOW * row[0].height


def _carry_on(above: _OptionRow, row: Strip, column: Column, further: list[Strip]) -> bool:
    """Join the row's segments to the cells that they stand under, if it is clear for all of them."""
    found: dict[int, Segment] = {}
    for segment in row:
        at = above.cell_at(segment.x0)
        if at in found:
            found[at] = joined(found[at], " ", segment)
        elif _starts_under(above, at, segment):
            found[at] = segment
        else:
            return False
    if not _is_near(above, row, column) or not all(_fits(above, at, part) for at, part in found.items()):
        return False
    if not _is_clear(above, found, further):
        return False
    above.is_grid = above.is_grid or max(found) > 0
    for at, part in found.items():
        cell = joined_down(above.cells[at], part)
        above.cells[at] = cell if above.column is column else replace(cell, box=above.cells[at].box)
        above.ends[at] = part
    above.bottom = max(segment.y1 for segment in row)
    above.write()
    return True


def _starts_under(above: _OptionRow, at: int, segment: Segment) -> bool:
    """At the cell's edge, at a hanging indent or centred. Of cells that ran together, only the last can be told."""
    cell = above.cells[at]
    if inner := inner_starts(cell):
        return abs(segment.x0 - inner[-1]) < segment.height
    is_centred = abs(segment.x0 + segment.x1 - cell.x0 - cell.x1) < 3
    return is_centred or -1 < (segment.x0 - cell.x0) / segment.height < _HANGING


def _fits(above: _OptionRow, at: int, segment: Segment) -> bool:
    return at == len(above.edges) - 2 > 0 or segment.x1 < above.edges[at + 1] + 0.5 * segment.height


def _is_clear(above: _OptionRow, found: dict[int, Segment], further: list[Strip]) -> bool:
    """Text under the first cell alone could be anything; under another that is full, it is that cell's."""
    all_full = all(above.is_full(at, part) for at, part in found.items())
    if max(found) > 0 or inner_starts(above.cells[0]):
        is_plain = not any(opens_anything(part.text) for part in found.values())
        return all_full or (is_plain and bool(_next_options(above, further)))
    if _may_be_paragraph(above, found[0]):
        return False
    if opens_anything(found[0].text):
        return all_full and not opens_answer(found[0].text) and bool(_next_options(above, further))
    return (all_full and above.is_grid) or bool(_next_options(above, further))


def _may_be_paragraph(above: _OptionRow, below: Segment) -> bool:
    """Whether the last option reaches the column's edge, and may wrap as any line does."""
    last = above.ends[-1]
    if last is None or above.column.right - last.x1 > first_word_width(below) + last.height:
        return False
    return not (above.is_grid and above.is_full(0, below)) or len(above.cells) == 1


def _next_options(above: _OptionRow, further: list[Strip]) -> Strip:
    """The list's next row, if nothing but the lines of cells comes before it."""
    last = above.cells[-1]
    for row in map(_parts, further):
        if rank := option_rank(row[0].text):
            return row if rank == option_rank(last.text) + len(inner_starts(last)) + 1 else []
        if opens_anything(row[0].text):
            break
    return []


def _may_carry_on(above: _OptionRow, row: Strip, column: Column) -> bool:
    """Whether a row that could not be placed may yet hold the end of a cell."""
    first = row[0]
    at = above.cell_at(first.x0)
    if not _is_near(above, row, column) or opens_part(joined_across(row).text):
        return False
    if first.x0 < above.edges[0] - first.height:  # such as a number that hangs in the margin
        return False
    if opens_anything(first.text):  # `2、3 日` may be the end of a cell, but no question fits into one
        is_short = len(row) == 1 and _fits(above, at, first) and above.is_full(at, first)
        return above.is_grid and is_short and not opens_answer(first.text)
    if len(row) > 1 and (above.is_grid or _starts_under(above, above.cell_at(row[-1].x0), row[-1])):
        return True
    if first.x0 - above.edges[0] > _HANGING * first.height:
        return above.is_full(at, first) or _starts_under(above, at, first) or bool(inner_starts(above.cells[at]))
    if inner := inner_starts(above.cells[0]):
        if _may_be_paragraph(above, first) and not above.is_grid:
            return len(row) > 1
        return above.is_grid or first.x1 < inner[0] or len(above.cells) > 1
    if _may_be_paragraph(above, first):
        return False
    # Two cells' ends may have run together, and so be wider than either.
    are_both_full = len(above.cells) > 1 and above.is_grid and above.is_full(1, first)
    return above.is_full(0, first) and (_fits(above, 0, first) or are_both_full)
