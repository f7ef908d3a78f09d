"""Templates in each language, and where their links lead."""

import re
from enum import Enum
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

import jinja2
from jinja2.runtime import Context
from markupsafe import Markup, escape

from tcmqa.core.language import ENGLISH, LANGUAGES, _, in_language
from tcmqa.release.results import ResultRow
from tcmqa.web.report.board import task_name
from tcmqa.web.report.tables import Interval, ItemLink, as_text, written

STATIC = Path(str(files("tcmqa.web"))) / "static"
_BREAK = Markup("_<wbr>")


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


def render(template: str, language: str, shown: dict[str, Any]) -> bytes:
    return _templates().get_template(template).render(shown, language=language).encode()


@jinja2.pass_context
def _say(context: Context, value: Any) -> Any:
    return in_language(value, context["language"])


@cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("tcmqa.web"), autoescape=True, trim_blocks=True, lstrip_blocks=True, finalize=_say
    )
    environment.globals |= {"_": _, "LANGUAGES": LANGUAGES, "file_name": file_name}
    environment.filters |= {
        "text": as_text,
        "about": _about,
        "task_name": task_name,
        "with_code": jinja2.pass_context(lambda context, text: _with_code(_say(context, text))),
        "breakable": jinja2.pass_context(lambda context, text: escape(_say(context, text)).replace("_", _BREAK)),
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
