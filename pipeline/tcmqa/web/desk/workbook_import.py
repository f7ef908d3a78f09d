"""Read a filled-in workbook back. Rows go by their ids, so their order and number do not matter."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from openpyxl import load_workbook
from openpyxl.utils.escape import unescape

from tcmqa.core import limits
from tcmqa.core.text.letters import LETTERS, parse_letters
from tcmqa.core.text.normal_forms import name_key
from tcmqa.corpus.decision_batches import OutOfDateError
from tcmqa.corpus.decisions import Entry
from tcmqa.errors import InputError, UsageError
from tcmqa.release.review.names import DEFECT_NAMES
from tcmqa.release.review.queue import ITEM, LEFT_OUT, Queue, QueueEntry
from tcmqa.release.review.rulings import Ruling, entry_for
from tcmqa.web.desk.workbook_layout import (
    HEADINGS,
    TO_FILL,
    VERDICT_NAMES,
    VERDICTS,
    Wording,
    by_any_name,
    for_a_cell,
    wording_of,
)

_SAYS_EITHER = ("/", "／", "或", "|", " or ")


@dataclass(frozen=True)
class FilledRow:
    place: str
    cells: dict[str, str]
    converted: list[str]  # the columns whose cell is no longer text


@dataclass(frozen=True)
class Change:
    place: str
    ruling: Ruling
    before: Wording
    entry: Entry


@dataclass
class Imported:
    changes: list[Change] = field(default_factory=list)
    unclear: list[tuple[str, str]] = field(default_factory=list)  # each row's place, and why
    out_of_date: list[tuple[str, str]] = field(default_factory=list)
    undecided: int = 0


def read_workbook(queue: Queue, file: Path) -> Imported:
    found, standing = Imported(), queue.standing()
    for row in _rows(file):
        try:
            entry = _entry_of(queue, row)
            is_current = entry and queue.state_of(entry, standing) == _state(row)
            if not any(row.cells.get(name) for name in TO_FILL) and not (
                entry and is_current and _edits(row, wording_of(queue, entry))
            ):
                found.undecided += 1
            elif not entry or not is_current:
                raise OutOfDateError("it has been decided, or has changed, since the workbook was written")
            else:
                ruling = _ruling(row, entry, wording_of(queue, entry))
                found.changes.append(
                    Change(row.place, ruling, wording_of(queue, entry), entry_for(queue, standing, ruling))
                )
        except OutOfDateError as error:
            found.out_of_date.append((row.place, str(error)))
        except UsageError as error:
            found.unclear.append((row.place, str(error)))
    return _once_each(found)


def _sheets(file: Path) -> dict[str, list[Sequence[Any]]]:
    """Each one's rows of cells, by its title."""
    sheets: dict[str, list[Sequence[Any]]] = {}
    try:
        limits.check_archive(file)
        with closing(load_workbook(file, read_only=True)) as book:
            for sheet in book.worksheets:
                sheet.reset_dimensions()  # WPS may state too few rows
                sheets[sheet.title] = list(sheet.iter_rows())
    except InputError as error:
        raise UsageError(f"{file}: {error}") from None
    except Exception as error:  # openpyxl raises many kinds on a damaged file
        raise UsageError(
            f"{file} cannot be read as a workbook ({error}); save it as .xlsx, without a password"
        ) from None
    return sheets


def _rows(file: Path) -> Iterator[FilledRow]:
    names, has_table = by_any_name(HEADINGS), False
    for title, rows in _sheets(file).items():
        columns: list[str | None] = []
        for number, cells in enumerate(rows, 1):
            texts = ["" if cell.value is None else unescape(str(cell.value)).strip() for cell in cells]
            if {"id", "verdict"} <= {names.get(name_key(text)) for text in texts}:
                columns, has_table = [names.get(name_key(text)) for text in texts], True
                if twice := {name for name in columns if name and columns.count(name) > 1}:
                    raise UsageError(f'{file}, sheet {title}: two columns are named "{HEADINGS[min(twice)]}"')
            elif columns and any(texts):
                named = [(name, text, cell) for name, text, cell in zip(columns, texts, cells, strict=False) if name]
                converted = [name for name, text, cell in named if text and cell.data_type in ("d", "f", "e")]
                empty = dict.fromkeys(filter(None, columns), "")
                yield FilledRow(f"{title}, row {number}", empty | {name: text for name, text, _ in named}, converted)
    if not has_table:
        raise UsageError(f"{file} has no sheet with the id and verdict columns that `tcmqa review export` writes")


def _state(row: FilledRow) -> str:
    return row.cells["id"].partition("#")[2].strip()


def _entry_of(queue: Queue, row: FilledRow) -> QueueEntry | None:
    """None if it is gone."""
    if not _state(row):
        if any(row.cells.get(name) for name in TO_FILL):
            raise UsageError("its id is missing or was changed")
        return None
    try:
        return queue.entry(row.cells["id"].partition("#")[0].strip())
    except UsageError:
        return None


def _edits(row: FilledRow, before: Wording) -> dict[str, str]:
    """A spreadsheet may change line breaks and spaces of its own accord."""
    shown = {"question": before.question, "key": before.key} | dict.fromkeys(LETTERS, "")
    shown |= dict(zip(LETTERS, before.options, strict=False))
    present = [name for name in shown if name in row.cells]
    return {name: row.cells[name] for name in present if row.cells[name].split() != for_a_cell(shown[name]).split()}


def _ruling(row: FilledRow, entry: QueueEntry, before: Wording) -> Ruling:
    verdict, edits = _chosen(row, "verdict", VERDICT_NAMES), _edits(row, before)
    if not verdict:
        raise UsageError("it was filled in or edited, but has no verdict")
    if verdict not in VERDICTS[entry.subject]:
        names = ", ".join(VERDICT_NAMES[name] for name in VERDICTS[entry.subject])
        raise UsageError(f'"{row.cells["verdict"]}" is no verdict for this row; choose one of {names}')
    if converted := [name for name in row.converted if name != "page"]:
        raise UsageError(f'the spreadsheet has turned its cell "{HEADINGS[converted[0]]}" into a date or a formula')
    about: dict[str, Any] = {"entry": entry.entry_id, "state": _state(row), "reason": row.cells.get("note", "")}
    about["defect"] = _chosen(row, "defect", DEFECT_NAMES)
    answer = _answer(row, edits, before)
    if verdict in ("correct", "either"):
        return _correction(entry, before, edits, answer, verdict == "either", about)
    if verdict != "exclude" and (edits or answer not in ("", before.key)):
        raise UsageError(f'its text or answer was changed, which the verdict "{row.cells["verdict"]}" would not record')
    is_dismissed = verdict == "exclude" and entry.subject == LEFT_OUT
    return Ruling.model_validate(about | {"action": "dismiss" if is_dismissed else verdict})


def _chosen(row: FilledRow, column: str, names: dict[str, str]) -> str | None:
    text = row.cells.get(column, "")
    if text and name_key(text) not in by_any_name(names):
        raise UsageError(f'"{text}" is not one of the choices for {column}')
    return by_any_name(names).get(name_key(text))


def _answer(row: FilledRow, edits: dict[str, str], before: Wording) -> str:
    """It may have been written over the key instead."""
    given = {text for text in (row.cells.get("answer"), edits.pop("key", None)) if text}
    if before.options:
        given = {text if any(word in text for word in _SAYS_EITHER) else parse_letters(text) or text for text in given}
    if len(given) > 1:
        raise UsageError(f"it has two different new answers: {' and '.join(sorted(given))}")
    return next(iter(given), "")


def _correction(
    entry: QueueEntry, before: Wording, edits: dict[str, str], answer: str, is_either: bool, about: dict[str, Any]
) -> Ruling:
    options = [
        edits.get(letter, text) for letter, text in zip(LETTERS, [*before.options, *[""] * len(LETTERS)], strict=False)
    ]
    while options and not options[-1] and (entry.subject == LEFT_OUT or len(options) > len(before.options)):
        options.pop()
    if options and not is_either and any(word in answer for word in _SAYS_EITHER):
        raise UsageError(
            f'"{answer}" may mean either letter or all of them; choose "Either is right", or write only the letters'
        )
    if entry.subject == ITEM and not (answer or edits):
        raise UsageError("its verdict is to correct it, but nothing was changed")
    is_repair = entry.subject == LEFT_OUT
    about["defect"] = about["defect"] or _usual_defect(
        is_either, answer not in ("", before.key) and bool(before.key), is_repair
    )
    answer = answer or (before.key if is_repair else "")
    text = {"question": edits.get("question", before.question), "options": options}
    return Ruling.model_validate(
        about | text | {"action": "repair" if is_repair else "correct", "answer": answer, "is_either": is_either}
    )


def _usual_defect(is_either: bool, is_rekeyed: bool, is_repair: bool) -> str | None:
    """As the desk takes it."""
    if is_either:
        return "several_right"
    if is_rekeyed:
        return "wrong_key"
    return None if is_repair else "misread"


def _once_each(found: Imported) -> Imported:
    """A row may have been copied. A rejection's copies make several items."""
    by_entry: dict[str, list[Change]] = {}
    for change in found.changes:
        by_entry.setdefault(change.ruling.entry, []).append(change)
    found.changes = []
    for changes in by_entry.values():
        distinct = list({change.ruling.model_dump_json(): change for change in changes}.values())
        if len(distinct) == 1 or all(change.ruling.action == "repair" for change in distinct):
            found.changes += distinct
        else:
            found.unclear += [(change.place, "another row has the same id and another verdict") for change in changes]
    return found
