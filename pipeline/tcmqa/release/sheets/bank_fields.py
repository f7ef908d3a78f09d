"""Spans as marks in the fields of a bank's row."""

from tcmqa.core.text.letters import LETTERS
from tcmqa.core.text.normal_forms import comparable
from tcmqa.extraction.banks.column_names import bank_columns
from tcmqa.readers.tabular import Row, read_rows
from tcmqa.readers.tabular.fields import fields_of
from tcmqa.release.sheets.marked_text import mark_in, shown_line
from tcmqa.release.sheets.sheet import Mark, ShownLine
from tcmqa.release.sheets.source_files import SourceFile
from tcmqa_schemas.spans import ANSWER, CASE, OPTION, QUESTION, PrintedSpan

_ROLES = {"case": CASE, "question": QUESTION, "answer": ANSWER} | dict.fromkeys(("options", *LETTERS), OPTION)


class MarkableRows:
    def __init__(self, source: SourceFile) -> None:
        self._columns = bank_columns(source.spec)
        self._rows: dict[tuple[int, int], list[Row]] = {}
        for row in read_rows(source.file, self._columns, source.spec.encoding, source.spec.header):
            self._rows.setdefault((row.page, row.line), []).append(row)
        self._compared: dict[tuple[int, int], list[str]] = {}

    def lines(self, spans: list[PrintedSpan]) -> tuple[list[ShownLine], bool]:
        """Also whether their marks are exact."""
        by_row: dict[tuple[int, int, int], list[PrintedSpan]] = {}
        for span in spans:
            by_row.setdefault((span.page, span.line, span.part), []).append(span)
        lines, is_exact = [], bool(spans)
        for (page, line, part), own in sorted(by_row.items()):
            there = self._rows.get((page, line), [])
            shown, fits = self._row_lines(there[part], own) if part < len(there) else ([], False)
            lines += shown
            is_exact &= fits
        return lines, is_exact

    def shares_its_line(self, page: int, line: int) -> bool:
        return len(self._rows.get((page, line), ())) > 1

    def part_that_holds(self, page: int, line: int, texts: list[str]) -> int | None:
        """Which of the rows on one line has most of these texts, for a release that does not say."""
        if (page, line) not in self._compared:
            self._compared[page, line] = [comparable(" ".join(_fields(row).values())) for row in self._rows[page, line]]
        wanted = list(filter(None, map(comparable, texts)))
        held = [sum(len(text) for text in wanted if text in row) for row in self._compared[page, line]]
        return held.index(max(held)) if any(held) else None

    def _row_lines(self, row: Row, spans: list[PrintedSpan]) -> tuple[list[ShownLine], bool]:
        fields = _fields(row)
        if not all(span.field in fields for span in spans):
            return self._by_columns(row, fields, {span.role for span in spans}), False
        marks: dict[str, list[Mark]] = {}
        is_exact = True
        for span in spans:
            mark, fits = mark_in(fields[str(span.field)], span)
            marks.setdefault(str(span.field), []).append(mark)
            is_exact &= fits
        # A row may be a whole paper, whose other questions are no context.
        near = {name.rpartition(".")[0] for name in marks} | {""}
        shown = [name for name in fields if name.rpartition(".")[0] in near]
        return [shown_line(name, fields[name], marks.get(name, [])) for name in shown], is_exact

    def _by_columns(self, row: Row, fields: dict[str, str], roles: set[str]) -> list[ShownLine]:
        """Whole cells, by what their columns are for."""
        role_of: dict[str, str] = {}
        for field, named in self._columns.plan(row.values).items():
            for column in [named] if isinstance(named, str) else named:
                if field in _ROLES and (ANSWER in roles or field != "answer"):
                    role = _ROLES[field] if ANSWER in roles else QUESTION
                    role_of |= {name: role for name, _ in fields_of(column, row.as_shown.get(column))}
        return [
            shown_line(name, text, [Mark(role_of[name], 0, len(text))] if name in role_of else [])
            for name, text in fields.items()
        ]


def _fields(row: Row) -> dict[str, str]:
    return {name: text for column, value in row.as_shown.items() for name, text in fields_of(column, value)}
