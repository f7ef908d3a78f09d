"""Templates in each language, and where their links lead."""

import re
from enum import Enum
from functools import cache, partial
from importlib.resources import files
from pathlib import Path

import jinja2
from markupsafe import Markup, escape

from tcmqa.core.language import ENGLISH, LANGUAGES, _, in_language
from tcmqa.release.results import ResultRow
from tcmqa.web.report.board import task_name
from tcmqa.web.report.tables import Interval, ItemLink, as_text, written

STATIC = Path(str(files("tcmqa.web"))) / "static"


class Setting(Enum):
    """Where the pages stand, which decides what a number opens."""

    REPORT = "report"  # alone: its id, and the command that traces it
    SITE = "site"
    VIEWER = "viewer"

    def link(self, route: str, language: str) -> str:
        """To a view, such as /metric/ID."""
        if self is Setting.REPORT:
            return "#" + route.rpartition("/")[2]
        if self is Setting.SITE:
            return f"{file_name('view', language, 'html')}#{route}"
        return route if language == ENGLISH else f"{route}?lang={language}"


def file_name(stem: str, language: str, suffix: str) -> str:
    return f"{stem}.{suffix}" if language == ENGLISH else f"{stem}.{language}.{suffix}"


@cache
def templates(language: str) -> jinja2.Environment:
    say = partial(in_language, language=language)
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("tcmqa.web"), autoescape=True, trim_blocks=True, lstrip_blocks=True, finalize=say
    )
    environment.globals |= {"_": _, "LANGUAGES": LANGUAGES, "language": language, "file_name": file_name}
    environment.filters |= {
        "text": as_text,
        "about": _about,
        "task_name": task_name,
        "with_code": lambda text: _with_code(say(text)),
        "breakable": lambda text: escape(say(text)).replace("_", Markup("_<wbr>")),
    }
    environment.tests |= {
        "drawn": lambda cell: isinstance(cell, Interval) and cell.is_drawn,
        "item_link": lambda cell: isinstance(cell, ItemLink),
    }
    return environment


def _about(number: ResultRow) -> str:
    about = f"{number['metric']}, n = {number['n']}"
    if number["ci_low"] is None:
        return about
    return f"{about}, 95%: [{written(number, number['ci_low'])}, {written(number, number['ci_high'])}]"


def _with_code(text: str) -> Markup:
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text))))
