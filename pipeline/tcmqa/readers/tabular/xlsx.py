"""The sheets of an .xlsx file.

openpyxl's streaming mode loses merged cells and hidden rows, and its other mode makes an object for every cell that
a merge covers, which may be billions. So this calls the parser that both are built on.
"""

import io
import warnings
from collections.abc import Iterator
from contextlib import closing
from functools import cache
from pathlib import Path
from typing import Any, cast

import openpyxl
from lxml import etree
from openpyxl.cell.read_only import ReadOnlyCell
from openpyxl.cell.rich_text import CellRichText
from openpyxl.packaging.relationship import get_dependents, get_rels_path
from openpyxl.styles.colors import COLOR_INDEX
from openpyxl.utils import range_boundaries
from openpyxl.worksheet._reader import FORMULA_TAG, WorkSheetParser

from tcmqa.core import limits
from tcmqa.errors import InputError
from tcmqa.readers.markup.shown_text import Height, Look, Run, has_hue, is_tint
from tcmqa.readers.tabular.sheet import Merged, Sheet, SheetCell, error_cell, text_cell, uncalculated_cell, value_cell

_HEIGHTS = {"superscript": Height.RAISED, "subscript": Height.LOWERED}
_FIRST_ACCENT = 4  # a theme's earlier colours are those of paper and ink


def xlsx_sheets(path: Path) -> list[Sheet]:
    limits.check_archive(path)
    try:
        with path.open("rb") as file, warnings.catch_warnings(action="ignore"):  # of features that it would not save
            book = openpyxl.load_workbook(file, read_only=True, data_only=True, rich_text=True)
            with closing(book):
                return [_sheet(book, source) for source in book.worksheets]
    except InputError:
        raise
    except Exception as error:  # openpyxl passes on whatever its zip and XML readers raise
        raise InputError("not a readable .xlsx file", str(error)) from None


class _Parser(WorkSheetParser):  # type: ignore[misc]
    def parse_cell(self, element: Any) -> dict[str, Any]:
        cell = super().parse_cell(element)
        is_empty_text = element.get("t") == "str" and cell["value"] is None
        cell["formula"] = None if is_empty_text else element.findtext(FORMULA_TAG)
        return cast(dict[str, Any], cell)


def _sheet(book: Any, source: Any) -> Sheet:
    @cache
    def style(style_id: int) -> tuple[str, Look]:
        sample = ReadOnlyCell(source, 1, 1, None, style_id=style_id)
        return sample.number_format, _look(sample.font, _is_filled(sample.fill))

    sheet = Sheet()
    with source._get_source() as xml:
        dates = {"date_formats": book._date_formats, "timedelta_formats": book._timedelta_formats}
        parser = _Parser(xml, source._shared_strings, data_only=True, epoch=book.epoch, rich_text=True, **dates)
        for line, cells in parser.parse():
            for cell in cells:
                if cell["value"] is not None or cell["formula"] is not None:
                    sheet.put(line, cell["column"] - 1, _cell(cell, *style(cell["style_id"] or 0)))
    for line, column in _pictures(book._archive, source._worksheet_path):
        sheet.add_picture(line, column)
    sheet.merge(_merged(merged.ref) for merged in (parser.merged_cells.mergeCell if parser.merged_cells else ()))
    hidden = [int(line) for line, row in parser.row_dimensions.items() if row.get("hidden") in ("1", "true")]
    sheet.hide(hidden, source.sheet_state != "visible")
    return sheet


def _cell(cell: dict[str, Any], number_format: str, look: Look) -> SheetCell:
    value = cell["value"]
    if cell["formula"] is not None and (value is None or (value == 0 and value is not False)):
        return uncalculated_cell(value, cell["formula"])  # programs that write formulas store 0, or nothing
    if cell["data_type"] == "e":
        return error_cell(value)
    if isinstance(value, CellRichText):
        return text_cell([_run(part, look) for part in value])
    if isinstance(value, str):
        return text_cell([Run(value, look)])
    return value_cell(value, number_format, look)


def _run(part: Any, cell_look: Look) -> Run:
    if isinstance(part, str):
        return Run(part, cell_look)
    return Run(part.text, _look(part.font, cell_look.is_highlighted))


def _look(font: Any, is_filled: bool) -> Look:
    is_accent = font.color is not None and font.color.type == "theme" and font.color.theme >= _FIRST_ACCENT
    colour = _rgb(font.color)
    return Look(
        is_struck=bool(font.strike),
        height=_HEIGHTS.get(font.vertAlign, Height.LEVEL),
        is_highlighted=is_filled,
        is_coloured=is_accent or bool(colour and has_hue(*colour)),
        is_underlined=bool(font.u),
        is_bold=bool(font.b),
    )


def _is_filled(fill: Any) -> bool:
    if getattr(fill, "patternType", None) != "solid":
        return False
    if fill.fgColor.type == "theme":
        return bool(fill.fgColor.theme or fill.fgColor.tint)
    colour = _rgb(fill.fgColor)
    return bool(colour and is_tint(*colour))


def _rgb(colour: Any) -> bytes | None:
    if colour is not None and colour.type == "indexed" and 0 <= colour.indexed < len(COLOR_INDEX):
        return bytes.fromhex(COLOR_INDEX[colour.indexed][-6:])
    return bytes.fromhex(colour.rgb[-6:]) if colour is not None and colour.type == "rgb" else None


def _merged(reference: str) -> Merged:
    left, top, right, bottom = range_boundaries(reference)
    return Merged(range(top, bottom + 1), range(left - 1, right))


def _pictures(archive: Any, sheet_path: str) -> Iterator[tuple[int, int]]:
    """The line and column of each picture's top left corner."""
    relations = get_rels_path(sheet_path)
    for relation in get_dependents(archive, relations) if relations in archive.namelist() else ():
        if relation.Type.endswith("/drawing") and relation.target in archive.namelist():
            drawing = etree.parse(io.BytesIO(archive.read(relation.target)), etree.XMLParser(resolve_entities=False))
            for corner in drawing.iter("{*}from"):
                if corner.getparent().find(".//{*}pic") is not None:
                    yield int(corner.findtext("{*}row")) + 1, int(corner.findtext("{*}col"))
