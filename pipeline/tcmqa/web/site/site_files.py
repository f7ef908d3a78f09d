"""All files of a site but its pictures, each made when it is asked for."""

from functools import cached_property, partial
from typing import Any

from tcmqa.core.config.protocols import STUDY_PROTOCOL
from tcmqa.core.language import LANGUAGES
from tcmqa.core.language.catalogues import BROWSER, translations
from tcmqa.core.storage.files import digest
from tcmqa.evaluation.metrics.definitions import arithmetic_of
from tcmqa.release.results import Results
from tcmqa.release.review.names import DEFECT_NAMES
from tcmqa.release.withheld import Withheld
from tcmqa.study.domains import DOMAINS
from tcmqa.web.report.board import domain_name
from tcmqa.web.report.measure_names import MEASURE_NAMES
from tcmqa.web.report.rendering import STATIC, Setting, file_name, render
from tcmqa.web.report.report_files import Files, ReportFiles, page_facts
from tcmqa.web.site.contents import Contents
from tcmqa.web.site.data_files import Makers, as_json, as_script, in_all, said
from tcmqa.web.site.item_details import ItemDetails
from tcmqa.web.site.item_lists import LINES_A_FILE, ItemLists
from tcmqa.web.site.number_files import NumberFiles
from tcmqa.web.site.places import PLACES_A_FILE, Places
from tcmqa.web.site.rejections import REJECTIONS_A_FILE, Rejections
from tcmqa.web.site.score_columns import ScoreColumns
from tcmqa.web.site.search_index import SearchIndex
from tcmqa.web.site.shown_sheets import ShownSheets

_DEFECTS = {f"defect={kind}": name for kind, name in DEFECT_NAMES.items()}
_CONTEXT_LINES = {Setting.SITE: 1, Setting.VIEWER: 3}  # a maintainer must see what stands around a doubt
_FILES_AT_ONCE, _ROWS_AHEAD = 32, 100_000


class SiteFiles:
    def __init__(self, results: Results, setting: Setting, withheld: Withheld, token: str | None = None) -> None:
        """`token` lets its pages write decisions."""
        self.results, self._setting, self._token = results, setting, token
        self.contents = Contents(results, withheld)
        self.sheets = ShownSheets(self.contents, _CONTEXT_LINES[setting])
        self._places, self._rejections = Places(self.contents, self.sheets), Rejections(self.contents, self.sheets)
        is_whole = setting is Setting.SITE
        self._lists = ItemLists(self.contents)
        self._numbers = NumberFiles(self.contents, self._rejections, _ROWS_AHEAD if is_whole else 0)
        self.details = ItemDetails(self.contents, self._places, _FILES_AT_ONCE if is_whole else 1)
        # A browser may still hold a file of another release or version, whose items are numbered otherwise.
        self.stamp = digest(results.info["release_id"], _scripts(self._setting), setting.value)[:12]

    @cached_property
    def pages(self) -> Files:
        files = ReportFiles(self.results, self._setting).files | {
            "static/views.js": lambda: _scripts(self._setting).encode()
        }
        for language in LANGUAGES:
            files[file_name("view", language, "html")] = partial(self.view_page, language)
        return files

    @cached_property
    def makers(self) -> Makers:
        parts = (self._lists, self._numbers, ScoreColumns(self.contents), SearchIndex(self.contents), self.details)
        makers: Makers = {"release": self._about}
        for part in (*parts, self._places, self._rejections):
            makers |= part.makers
        return makers

    def data_file(self, name: str) -> bytes:
        return as_script(name, self.stamp, self.makers[name]())

    def view_page(self, language: str, given: dict[str, Any] | None = None, problem: str | None = None) -> bytes:
        """The one page of all views. `given` is data that it need not load."""
        start: dict[str, Any] = {"stamp": self.stamp, "words": translations(BROWSER, language), "given": given or {}}
        start["token"] = self._token
        shown = page_facts(self.results, self._setting) | {"start": as_json(start), "problem": problem}
        return render("view.html", language, shown | {"stem": "view"})

    def _about(self) -> dict[str, Any]:
        results, contents = self.results, self.contents
        protocols = {entrant.protocol for entrant in contents.entrants} - {STUDY_PROTOCOL}
        return {
            "items": len(contents.items),
            "has_closed_items": bool(contents.withheld.items),
            "rejections": len(self._rejections.rows),
            "entrants": contents.entrants,
            "measures": contents.measures,
            "system_messages": {name: results.protocols.named(name).system for name in sorted(protocols)},
            "documents": [
                {name: row[name] for name in ("document_id", "path", "pages", "sha256")} for row in contents.documents
            ],
            "sets": self._lists.set_numbers,
            "definitions": [
                (row["metric"], {"description": said(row["description"]), "arithmetic": arithmetic_of(row["metric"])})
                for row in results.rows("FROM metric_definitions ORDER BY metric")
            ],
            "names": {name: in_all(text) for name, text in (MEASURE_NAMES | _DEFECTS).items()},
            "domains": {name: in_all(domain_name(name)) for name in DOMAINS},
            "item_starts": self.details.starts,
            "id_start": self._numbers.id_start,
            "id_starts": [name.removeprefix("numbers/") for name in self.makers if name.startswith("numbers/")],
            "per_file": {"lines": LINES_A_FILE, "places": PLACES_A_FILE, "rejections": REJECTIONS_A_FILE},
        }


def _scripts(setting: Setting) -> str:
    """As one, since a page that is opened from disk cannot import modules."""
    place = {"elements": -1, "start": 1}
    found = STATIC.glob("*/*.js" if setting is Setting.VIEWER else "views/*.js")
    files = sorted(found, key=lambda file: (place.get(file.stem, 0), file.name))
    return '"use strict";\n' + "\n".join(file.read_text(encoding="utf-8") for file in files)
