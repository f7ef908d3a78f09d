"""Write the queue as a workbook."""

from io import BytesIO
from pathlib import Path
from typing import Any

from openpyxl import Workbook
from openpyxl.drawing.image import Image as CellPicture
from openpyxl.drawing.spreadsheet_drawing import AnchorMarker, TwoCellAnchor
from openpyxl.styles import Alignment, Border, Font, PatternFill, Side
from openpyxl.utils import get_column_letter
from openpyxl.utils.units import pixels_to_EMU
from openpyxl.worksheet.datavalidation import DataValidation
from PIL import Image

from tcmqa.core.language import _, in_language, joined
from tcmqa.core.progress import track
from tcmqa.core.storage.files import replacing
from tcmqa.core.text.letters import LETTERS
from tcmqa.release.lineage import copies_of
from tcmqa.release.review.names import DEFECT_NAMES
from tcmqa.release.review.queue import LEFT_OUT, PAIR, Queue, QueueEntry
from tcmqa.release.review.standing import Standing
from tcmqa.release.review.votes import Votes, votes_on
from tcmqa.release.sheets import Sheet, Sheets
from tcmqa.web.desk.screens import concern_text, in_one_line
from tcmqa.web.desk.workbook_layout import HEADINGS, TO_FILL, VERDICT_NAMES, VERDICTS, for_a_cell, wording_of
from tcmqa.web.desk.workbook_pictures import WIDTH, picture_of

_WIDTHS = {"id": 13, "why": 20, "page": 74, "question": 38, "key": 8, "votes": 14, "verdict": 15, "note": 24}
_OPTION_WIDTH, _FEWEST_OPTIONS, _MOST_COPIES = 13, 5, 2
_LINE_POINTS, _HIGHEST_ROW, _POINTS_A_PIXEL = 15, 409, 0.75
_BORDER = Border(*[Side("thin", color="C9D0D6")] * 4)
_HOW = (
    _(
        "Choose a verdict in each row that you can decide, and leave the others empty. "
        "You may sort, filter and delete rows."
    ),
    _("Keep: the item is sound as it stands. Exclude: it should not count."),
    _(
        "Correct: write the right letters under “Right answer”, or edit the question or an option in its cell, "
        "or both. Several letters mean that all of them must be chosen."
    ),
    _("Either is right: write the letters under “Right answer”; any one of them will count."),
    _("A rejected record becomes an item with Correct, and stays out with Exclude."),
    _("Each picture bears the id of its row. If they differ after sorting, go by the id."),
)


class _Writer:
    def __init__(self, queue: Queue, entries: list[QueueEntry], language: str) -> None:
        self._queue, self._language, self._source = queue, language, Sheets(queue.results)
        self._votes = votes_on(queue.results, [item_id for entry in entries for item_id in entry.item_ids])
        options = max([_FEWEST_OPTIONS, *(len(wording_of(queue, entry).options) for entry in entries)])
        self._columns = [name for name in HEADINGS if name not in list(LETTERS[options:])]
        self.book = Workbook()
        self._sheet: Any = self.book.active
        self._sheet.title = self._say(_("To review"))
        self._verdicts = {
            subject: self._drop_down([VERDICT_NAMES[name] for name in names]) for subject, names in VERDICTS.items()
        }
        self._defects = self._drop_down(list(DEFECT_NAMES.values()))
        self._head(len(entries))

    def _say(self, text: str) -> str:
        return str(in_language(text, self._language))

    def _drop_down(self, names: list[str]) -> DataValidation:
        choices = DataValidation(type="list", formula1=f'"{",".join(map(self._say, names))}"', allow_blank=True)
        self._sheet.add_data_validation(choices)
        return choices

    def _cell(self, row: int, name: str, text: str) -> Any:
        cell = self._sheet.cell(row, self._columns.index(name) + 1, for_a_cell(self._say(text)) or None)
        if text:
            cell.data_type = "s"  # else what starts with = would be a formula
        cell.number_format, cell.alignment = "@", Alignment(wrap_text=True, vertical="top")
        cell.border = _BORDER
        return cell

    def _head(self, count: int) -> None:
        for at, name in enumerate(self._columns, 1):
            cell = self._cell(1, name, HEADINGS[name])
            cell.font, cell.fill = (
                Font(bold=True),
                PatternFill("solid", fgColor="FFE9A0" if name in TO_FILL else "E1E5E8"),
            )
            self._sheet.column_dimensions[get_column_letter(at)].width = _WIDTHS.get(name, _OPTION_WIDTH)
        self._sheet.freeze_panes = "D2"
        self._sheet.auto_filter.ref = f"A1:{get_column_letter(len(self._columns))}{count + 1}"
        how = self.book.create_sheet(self._say(_("How to fill it in")))
        how.column_dimensions["A"].width = 110
        for row, sentence in enumerate(_HOW, 1):
            how.cell(row, 1, self._say(sentence)).alignment = Alignment(wrap_text=True)

    def add(self, row: int, entry: QueueEntry, standing: Standing) -> None:
        wording, sheets = wording_of(self._queue, entry), self._sheets_of(entry)
        picture = picture_of(self._source, sheets, entry.entry_id)
        texts = {
            "id": f"{entry.entry_id} #{self._queue.state_of(entry, standing)}",
            "why": joined("\n", [*map(concern_text, entry.concerns), *self._other_item(entry), *self._places(sheets)]),
            "page": "\n\n".join(_as_text(sheet) for sheet in sheets if not sheet.is_picture or sheet.problem),
            "question": wording.question,
            **dict(zip(LETTERS, wording.options, strict=False)),
            "key": wording.key,
            "votes": _in_words(self._votes[entry.item_ids[0]]) if entry.item_ids else "",
        }
        cells = {name: self._cell(row, name, texts.get(name, "")) for name in self._columns}
        self._verdicts[entry.subject].add(cells["verdict"])
        self._defects.add(cells["defect"])
        lines = {
            name: _lines_needed(cell.value or "", _WIDTHS.get(name, _OPTION_WIDTH)) for name, cell in cells.items()
        }
        above = min(_LINE_POINTS * lines["page"], _HIGHEST_ROW // 2)
        below = self._place(picture, row, above) if picture else 0
        self._sheet.row_dimensions[row].height = min(
            max(above + below, _LINE_POINTS * max(lines.values())) + 6, _HIGHEST_ROW
        )

    def _place(self, picture: Image.Image, row: int, above: float) -> float:
        """Within its cell, so that it moves with its row. Returns its height in points."""
        scale = min(0.5, (_HIGHEST_ROW - above - 10) / _POINTS_A_PIXEL / picture.height)
        picture.save(file := BytesIO(), "PNG")
        top, column = 2 + above / _POINTS_A_PIXEL, self._columns.index("page")
        corners = ((2, top), (2 + scale * WIDTH, top + scale * picture.height))
        start, end = (AnchorMarker(column, pixels_to_EMU(x), row - 1, pixels_to_EMU(y)) for x, y in corners)
        self._sheet.add_image(CellPicture(file), TwoCellAnchor("twoCell", start, end))
        return scale * picture.height * _POINTS_A_PIXEL

    def _sheets_of(self, entry: QueueEntry) -> list[Sheet]:
        if entry.subject == LEFT_OUT:
            return self._queue.subjects.left_out[entry.entry_id].sheets(self._source)
        most = 1 if entry.subject == PAIR else _MOST_COPIES
        copies = [copy for item_id in entry.item_ids for copy in copies_of(self._queue.results, item_id)[:most]]
        return [sheet for copy in copies for sheet in self._source.of_copy(copy)]

    def _other_item(self, entry: QueueEntry) -> list[str]:
        others = [self._queue.subjects.items[item_id] for item_id in entry.item_ids[1:]]
        return [_("The other item: {text}", text=in_one_line(other)) for other in others]

    def _places(self, sheets: list[Sheet]) -> list[str]:
        return [_("{path}, page {page}", path=sheet.path, page=sheet.page) for sheet in sheets]


def write_workbook(queue: Queue, file: Path, language: str, reason: str = "", path: str = "") -> int:
    """Returns the number of its rows."""
    standing = queue.standing()
    entries = queue.open_entries(standing, reason, path)
    writer = _Writer(queue, entries, language)
    with track("Writing rows", len(entries)) as advance:
        for row, entry in enumerate(entries, 2):
            writer.add(row, entry, standing)
            advance(1)
    writer.book.save(packed := BytesIO())  # openpyxl leaves its archive open when a disk is full
    with replacing(file) as temporary:
        temporary.write_bytes(packed.getvalue())
    return len(entries)


def _as_text(sheet: Sheet) -> str:
    lines = []
    for line in sheet.lines:
        text = line.text
        for mark in reversed([mark for mark in line.marks if mark.role == "answer"]):
            text = f"{text[: mark.start]}▶{text[mark.start : mark.end]}◀{text[mark.end :]}"
        lines.append(f"{line.label}│{text}")
    return sheet.problem or "\n".join(lines)


def _in_words(votes: Votes) -> str:
    sides = ((_("Models"), votes.models), (_("Raters"), votes.raters))
    tallies = [(who, "  ".join(f"{answer}×{count}" for answer, count in chosen.most_common())) for who, chosen in sides]
    return joined("\n", [joined(": ", [who, tally]) for who, tally in tallies if tally])


def _lines_needed(text: str, width: int) -> int:
    """A Chinese character takes two of a column's units."""
    return sum(-(-len(line.encode("gb18030", "replace")) // width) or 1 for line in text.splitlines())
