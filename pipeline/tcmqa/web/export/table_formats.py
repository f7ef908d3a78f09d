"""The report's tables as CSV, Markdown and LaTeX."""

import re
from collections.abc import Sequence
from pathlib import Path

from tcmqa.readers.tabular.safe_csv import write_csv
from tcmqa.release.results import Results
from tcmqa.web.report.board import boards
from tcmqa.web.report.plain_tables import plain_rows
from tcmqa.web.report.sections import sections_of
from tcmqa.web.report.tables import Cell, Table, as_text

_LATEX = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "<": "$<$", ">": "$>$"},
    **{"[": "{[}", "κ": r"$\kappa$", "χ": r"$\chi$", "²": "$^2$", "†": r"$\dagger$", "–": "--", "’": "'", "\n": " "},
}


def write_tables(results: Results, folder: Path) -> None:
    folder.mkdir()
    marker = "partial-" if results.info["is_partial"] else ""
    for board in boards(results):
        for table in (table for section in sections_of(board, results) for table in section.tables):
            name = marker + (table.name if board.page == "index" else f"{board.page}-{table.name}")
            header, *rows = plain_rows(table)
            write_csv(folder / f"{name}.csv", header, rows)
            (folder / f"{name}.md").write_text(as_markdown(table), encoding="utf-8")
            (folder / f"{name}.tex").write_text(as_latex(table), encoding="utf-8")
    query = "SELECT p.*, signature FROM published p JOIN numbers USING (metric_id) ORDER BY p.model, p.metric_id"
    numbers = results.arrow(query)
    write_csv(folder / f"{marker}all_numbers.csv", numbers.column_names, (row.values() for row in numbers.to_pylist()))


def markdown_text(text: object) -> str:
    return re.sub(r"([\\`*\[\]|<>&!]|(?<![^\W_])_|_(?![^\W_]))", r"\\\1", " ".join(str(text).split()))


def _with_header(table: Table) -> list[Sequence[Cell]]:
    return [table.columns, *table.rows]


def _is_numeric(table: Table) -> list[bool]:
    return [table.is_numeric(at) for at in range(len(table.columns))]


def as_markdown(table: Table) -> str:
    head, *body = ([markdown_text(as_text(cell)) for cell in row] for row in _with_header(table))
    rule = ["---:" if numeric else "---" for numeric in _is_numeric(table)]
    return "".join(f"| {' | '.join(row)} |\n" for row in (head, rule, *body))


def as_latex(table: Table) -> str:
    escape = str.maketrans(_LATEX)
    head, *body = (" & ".join(as_text(cell).translate(escape) for cell in row) + r" \\" for row in _with_header(table))
    alignment = "".join("r" if numeric else "l" for numeric in _is_numeric(table))
    opening = rf"\begin{{tabular}}{{{alignment}}}"
    lines = [opening, r"\toprule", head, r"\midrule", *body, r"\bottomrule", r"\end{tabular}"]
    return "% Needs booktabs, and ctex for Chinese.\n" + "\n".join(lines) + "\n"
