"""The report's files, each made on demand: a page per task, protocol and language, with figures and tables."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property, partial
from typing import Any

from tcmqa.core.language import ENGLISH, LANGUAGES, _
from tcmqa.readers.tabular.safe_csv import as_csv
from tcmqa.release import public
from tcmqa.release.release_warnings import partial_notice
from tcmqa.release.results import Results
from tcmqa.web.charts.canvas import NARROW, WIDE, as_png, drawn
from tcmqa.web.report.board import Board, boards
from tcmqa.web.report.plain_tables import plain_rows
from tcmqa.web.report.rendering import STATIC, Setting, file_name, render
from tcmqa.web.report.sections import HEADLINES, provenance, sections_of
from tcmqa.web.report.tables import Figure, Section, Table

Files = dict[str, Callable[[], bytes]]  # by path

# A larger table has pages of its own, so that the first screen stays light however many sources and models there are.
_MOST_CELLS_INLINE, _MOST_CELLS_A_PAGE = 600, 12_000
_MOST_ROWS_UNFOLDED = 16
_OWN_STATIC = ("pages.css", "language.js", "report.js")


@dataclass(frozen=True)
class _Placed:
    """A table, and the start of its files' names."""

    table: Table
    stem: str
    title: str  # of its section

    @property
    def is_long(self) -> bool:
        return len(self.table.rows) > _MOST_ROWS_UNFOLDED and self.table.name != "leaderboard"

    @property
    def is_apart(self) -> bool:
        cells = len(self.table.rows) * len(self.table.columns)
        return cells > _MOST_CELLS_INLINE and self.table.name != "leaderboard"

    @property
    def parts(self) -> dict[str, slice]:
        """Its own pages, and the rows of each."""
        size = max(_MOST_CELLS_A_PAGE // (len(self.table.columns) + 2), 1)
        starts = range(0, len(self.table.rows), size)
        return {f"table-{self.stem}-{at}": slice(start, start + size) for at, start in enumerate(starts, 1)}


class ReportFiles:
    def __init__(self, results: Results, setting: Setting) -> None:
        self._results, self._setting = results, setting
        self._drawing = cache(self._draw)
        self._figures: dict[str, Figure] = {}

    @cached_property
    def files(self) -> Files:
        files: Files = {f"static/{name}": (STATIC / name).read_bytes for name in _OWN_STATIC}
        origin = provenance(self._results)
        for board in self._boards:
            files |= self._files_of(board, sections_of(board, self._results), origin)
        return files

    @cached_property
    def _boards(self) -> list[Board]:
        return boards(self._results)

    @cached_property
    def _shared(self) -> dict[str, Any]:
        warnings = public.warnings_on_models(self._results)
        return page_facts(self._results, self._setting) | {"boards": self._boards, "warnings": warnings}

    def _files_of(self, board: Board, sections: list[Section], origin: Section) -> Files:
        prefix = "" if board.page == "index" else f"{board.page}-"
        placed = {t.name: _Placed(t, prefix + t.name, section.title) for section in sections for t in section.tables}
        placed |= {t.name: _Placed(t, t.name, origin.title) for t in origin.tables}
        by_name = {section.name: section for section in sections}
        page = {
            "board": board,
            "sections": [section for section in (*sections, origin) if not section.is_empty],
            "findings": [by_name[name] for name in HEADLINES if by_name[name].finding],
            "lacking": _lacking(sections),
            "placed": placed,
            "prefix": prefix,
            "size_of": lambda *picture: self._drawing(*picture)[1],
        }
        files = self._in_each_language("report.html", board.page, page)
        for one in placed.values():
            files[f"tables/{one.stem}.csv"] = partial(_csv, one.table)
            for stem, rows in one.parts.items() if one.is_apart else ():
                files |= self._in_each_language("table.html", stem, {"board": board, "placed": one, "rows": rows})
        for figure in (figure for section in sections for figure in section.figures):
            files |= self._figure_files(prefix + figure.name, figure)
        return files

    def _in_each_language(self, template: str, stem: str, shown: dict[str, Any]) -> Files:
        whole = self._shared | shown | {"stem": stem}
        return {file_name(stem, language, "html"): partial(render, template, language, whole) for language in LANGUAGES}

    def _figure_files(self, stem: str, figure: Figure) -> Files:
        self._figures[stem] = figure
        files: Files = {}
        for language in LANGUAGES:
            files[f"figures/{file_name(stem, language, 'svg')}"] = partial(self._svg, stem, language, WIDE)
            files[f"figures/{file_name(f'{stem}.narrow', language, 'svg')}"] = partial(
                self._svg, stem, language, NARROW
            )
            if language == ENGLISH or self._setting is Setting.VIEWER:  # PNG is most of what a report costs
                files[f"figures/{file_name(stem, language, 'png')}"] = partial(self._png, stem, language)
        return files

    def _draw(self, stem: str, language: str, width: int) -> tuple[str, tuple[int, int]]:
        stamp = _("Partial run") if self._results.info["is_partial"] else None
        canvas = drawn(self._figures[stem].chart(), width, language, stamp)
        return canvas.svg(), (canvas.width, canvas.height)

    def _svg(self, stem: str, language: str, width: int) -> bytes:
        return self._drawing(stem, language, width)[0].encode()

    def _png(self, stem: str, language: str) -> bytes:
        return as_png(self._drawing(stem, language, WIDE)[0])


def page_facts(results: Results, setting: Setting) -> dict[str, Any]:
    """What the head and foot of every page show."""
    return {
        "info": results.info,
        "release_name": results.name if results.is_named else None,
        "partial": partial_notice(results),
        "setting": setting,
        "WIDE": WIDE,
        "NARROW": NARROW,
    }


def _lacking(sections: list[Section]) -> dict[str, list[str]]:
    """The titles of the empty sections, by what would fill them."""
    titles: dict[str, list[str]] = {}
    for section in sections:
        if section.is_empty and section.when_empty:
            titles.setdefault(section.when_empty, []).append(section.title)
    return titles


def _csv(table: Table) -> bytes:
    return as_csv(plain_rows(table))
