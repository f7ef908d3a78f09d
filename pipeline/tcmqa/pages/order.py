"""Put a page's segments in reading order.

A vertical gap is not always a gutter: options are set side by side, and keys in tables. A gap counts as one
only if the text on its right does not carry on from the text on its left.
"""

import itertools
import re
from bisect import bisect_left
from collections import Counter

from tcmqa.pages.cells import unwrap_cells
from tcmqa.pages.line import FULL, Box, Row, Segment
from tcmqa.pages.text_layer import union
from tcmqa.text.normalise import narrow

Ordered = list[tuple[str, Box, float]]

_MARKER = r"([A-Ja-j])\s?[.、):\]】,]|([A-J])(?![A-Za-z])|([①-⑩Ⓐ-Ⓙ\ue000-\uf8ff])|([甲乙丙丁戊])[.、)]|(?<=\()(\d)\)"
_OPENING_MARKER = re.compile(rf"[(\[【]?(?:{_MARKER})")
_ANY_MARKER = re.compile(rf"(?:^|(?<=\s))[(\[【]?(?:{_MARKER})")
_CELL = re.compile(r"[\W\dA-Ja-j]{1,7}$|\W?(题号|題號|答案|正确答案|正確答案|难度|難度)")
_KEY_ENTRY = re.compile(r"(\d+)(?:\s*[-~—–]+\s*(\d+))?[\s.、:]*[A-J][A-J\s]*$")
_QUESTION = re.compile(r"\d+\s?[.、)]\s?\D{4}")
_KEY_ROW = re.compile(r"(?:题号|題號|答案) ?(?:(?:\d{1,4}|[A-J]{1,5})(?: |$)){3}")
_BARE_NUMBER = re.compile(r"(?:\( ?[A-J]{0,5} ?\) ?)?\d{1,4}[.、]?")
_UNBREAKABLE = re.compile(r"[!-~]{1,20}|.[，。、；：？！）》”]?")
_NARROWEST_GUTTER = 5  # points
_EDGE = 50  # how far a column's lines may be indented
_MOST_CANDIDATES = 8


def reading_order(segments: list[Segment], width: float) -> Ordered:
    """Text, box and fill of each line."""
    if not segments:
        return []
    margin = min(segment.x0 for segment in segments)
    return _order(_rows(segments), max(width - margin, margin + 1), set())


def _rows(segments: list[Segment]) -> list[Row]:
    rows: list[Row] = []
    middle = reach = -1e9
    for segment in sorted(segments, key=lambda segment: segment.y0 + segment.y1):
        centre, height = (segment.y0 + segment.y1) / 2, segment.y1 - segment.y0
        if centre - middle < 0.45 * max(reach, height):
            rows[-1].append(segment)
        else:
            rows.append([segment])
            middle, reach = centre, height
    for row in rows:
        if len(row) > 1:
            row.sort(key=lambda segment: segment.x0)
    return rows


def _order(rows: list[Row], right: float, tried: set[int]) -> Ordered:
    for gutter in _candidates(rows, tried):
        tried = tried | {gutter}
        bands = _bands(rows, gutter)
        split = [not crossed and _is_gutter(band, gutter, len(rows)) for crossed, band in bands]
        if not any(split):
            continue
        ordered: Ordered = []
        plain: list[Row] = []
        for (_, band), in_columns in zip(bands, split, strict=True):
            if not in_columns:
                plain += band
                continue
            while _is_title(band):
                plain, band = [*plain, band[0]], band[1:]
            left = _rows([segment for row in band for segment in row if segment.x0 < gutter])
            beyond = _rows([segment for row in band for segment in row if segment.x0 >= gutter])
            ordered += _order(plain, right, tried) + _order(left, gutter - 12, set()) + _order(beyond, right, set())
            plain = []
        return ordered + _order(plain, right, tried)
    return _as_lines(rows, right)


def _is_title(band: list[Row]) -> bool:
    """Whether the first row is large and alone. Centred over three columns, it crosses no gutter."""
    heights = sorted(row[0].y1 - row[0].y0 for row in band)
    return len(band[0]) == 1 and band[0][0].y1 - band[0][0].y0 > 1.4 * heights[len(heights) // 2]


def _candidates(rows: list[Row], tried: set[int]) -> list[int]:
    """Left edges with text on both sides, those that the fewest segments cross first."""
    segments = [segment for row in rows for segment in row]
    if len(segments) < 4:
        return []
    starts, ends = sorted(s.x0 for s in segments), sorted(s.x1 for s in segments)
    edges = Counter(int(start) - 1 for start in starts if start > max(ends[1] + _NARROWEST_GUTTER, starts[0] + 70))
    crossing = {x: bisect_left(starts, x) - bisect_left(ends, x - _NARROWEST_GUTTER + 1) for x in edges}
    usable = [
        x for x in edges if x not in tried and crossing[x] < 0.7 * len(rows) and (edges[x] > 1 or not crossing[x])
    ]
    return sorted(usable, key=lambda x: (crossing[x], x))[:_MOST_CANDIDATES]


def _bands(rows: list[Row], gutter: int) -> list[tuple[bool, list[Row]]]:
    """Stretches of rows that cross the gutter, and stretches that do not."""
    bands: list[tuple[bool, list[Row]]] = []
    clear = gutter - _NARROWEST_GUTTER + 1
    for row in rows:
        crossed = False
        for segment in row:
            if segment.x0 < gutter and segment.x1 > clear:
                crossed = True
        if bands and bands[-1][0] == crossed:
            bands[-1][1].append(row)
        else:
            bands.append((crossed, [row]))
    return bands


def _is_gutter(band: list[Row], gutter: int, rows_on_page: int) -> bool:
    if len(band) < 3:
        return False
    carried = own = openings = prose_on_left = 0
    first_on_right = None
    is_in_cell = False  # the further lines of an option that is set beside others say nothing
    for position, row in enumerate(band):
        cut = sum(segment.x0 < gutter for segment in row)
        prose_on_left += any(len(segment.text) > 3 for segment in row[:cut]) or _is_key_row(row[:cut])
        if first_on_right is None and cut < len(row) and row[cut].x0 <= gutter + 2 * _EDGE:
            first_on_right = position
        if cut == len(row) or row[cut].x0 > gutter + _EDGE:
            continue
        if cut and row[cut - 1].x0 > gutter - _EDGE and _is_hanging_number(row[cut - 1 :]):
            return False
        before, text = narrow(" ".join(segment.text for segment in row[:cut])), narrow(row[cut].text)
        hanging_number = _is_hanging_number(row[cut:])
        opens = bool(hanging_number or _QUESTION.match(text) or text[:2] in ("A.", "A、", "(A", "A)"))
        is_repeated = _is_repeated(text, [lower[0] for lower in band[position + 1 : position + 6]], gutter)
        if before and not (hanging_number or is_repeated or _is_key_row(row[cut:])) and _carries_on(before, text):
            carried += 1
            is_in_cell = bool(_OPENING_MARKER.match(text))
        elif opens or not is_in_cell or _OPENING_MARKER.match(text):
            own, openings, is_in_cell = own + 1, openings + opens, False
    if prose_on_left < 2 or first_on_right is None or first_on_right > 3:
        return False
    if openings >= 2 and own > 0.25 * carried:
        return True
    is_short_last_column = first_on_right == 0 and len(band) > max(10, 0.8 * rows_on_page)
    return own > 2 * carried and (own >= 3 or is_short_last_column)


def _is_hanging_number(row: Row) -> bool:
    return len(row) > 1 and len(row[1].text) > 7 and bool(_BARE_NUMBER.fullmatch(narrow(row[0].text)))


def _is_repeated(text: str, below: list[Segment], gutter: int) -> bool:
    """If the item on the left goes on with the same letter or label, this one is another item's."""
    for at, segment in enumerate(below):
        start = narrow(segment.text[:2])
        if segment.x0 < gutter and start == text[:2] and (not at or _OPENING_MARKER.match(text)):
            return True
        if segment.x0 < gutter and start[0] in "A123456789":
            break
    return False


def _is_key_row(row: Row) -> bool:
    is_labelled = bool(row) and row[0].text[0] in "题題答"
    return is_labelled and bool(_KEY_ROW.match(narrow(" ".join(segment.text for segment in row[:4]))))


def _carries_on(before: str, text: str) -> bool:
    if entry := _KEY_ENTRY.match(text):
        numbers = re.findall(r"\d+", before)
        return bool(numbers) and int(numbers[-1][:9]) + 1 == int(entry[1][:9])
    if (marker := _OPENING_MARKER.match(text)) and (earlier := list(_ANY_MARKER.finditer(before))):
        # One step along a row; two or three where options run down two columns.
        return 1 <= _rank(marker) - _rank(earlier[-1]) <= 3
    return bool(_CELL.match(text)) and not (marker and len(text) > 2)


def _rank(marker: re.Match[str]) -> int:
    symbol = marker[marker.lastindex or 1]
    return "甲乙丙丁戊".find(symbol) if symbol in "甲乙丙丁戊" else ord(symbol.upper())


def _as_lines(rows: list[Row], right: float) -> Ordered:
    if not rows:
        return []
    left, longest = min(row[0].x0 for row in rows), max(row[-1].x1 for row in rows)
    # The longest line marks the column's edge, unless all lines are short.
    span = max((longest if longest > right - 0.15 * (right - left) else right) - left, 1)
    lines: Ordered = []
    rows = unwrap_cells(rows)
    for row, below in zip(rows, [*rows[1:], None], strict=True):
        text, box = row[0].text, row[0].box
        if len(row) > 1:
            for before, segment in itertools.pairwise(row):
                text += ("  " if segment.x0 - before.x1 > 0.2 * (segment.y1 - segment.y0) else "") + segment.text
            box = union([segment.box for segment in row])
        fill = (row[-1].x1 - left) / span
        if below and 0.7 < fill < FULL and (1 - fill) * span < _first_word_width(below[0]):
            fill = FULL  # in a narrow column, one word is a large share
        lines.append((text, box, fill))
    return lines


def _first_word_width(segment: Segment) -> float:
    word = _UNBREAKABLE.match(segment.text)
    return len(word[0].encode()) / len(segment.text.encode()) * (segment.x1 - segment.x0) * 1.2 if word else 0
