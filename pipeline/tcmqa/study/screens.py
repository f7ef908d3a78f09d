"""The app's pages, in the visitor's language, and its cookies."""

from typing import Any

import jinja2
from fastapi import Request, Response
from fastapi.responses import HTMLResponse

from tcmqa.core.language import LANGUAGES
from tcmqa.core.text.letters import LETTERS
from tcmqa.study import access, text_form
from tcmqa.study.domains import DOMAINS, MOST_DOMAINS, RATINGS
from tcmqa.study.phrases import choose_language, words
from tcmqa.study.text_answers import LONGEST_TEXT

_SESSION, _LANGUAGE = "tcmqa_session", "tcmqa_language"
_templates = jinja2.Environment(
    loader=jinja2.PackageLoader("tcmqa.study"), autoescape=True, trim_blocks=True, lstrip_blocks=True
)
_templates.globals |= {
    "LANGUAGES": LANGUAGES,
    "LETTERS": LETTERS,
    "DOMAINS": DOMAINS,
    "MOST_DOMAINS": MOST_DOMAINS,
    "RATINGS": RATINGS,
    "LONGEST_TEXT": LONGEST_TEXT,
    "text_form": text_form,
}


def session_token(request: Request) -> str:
    return request.cookies.get(_SESSION, "")


def set_session(request: Request, response: Response, token: str) -> None:
    _set_cookie(request, response, _SESSION, token)


def page(request: Request, template: str, status: int = 200, **shown: Any) -> Response:
    """A visitor without a session gets a random token too, so that the sign-in form is protected like the others."""
    token = session_token(request) or access.new_token()
    response = _render(request, template, status, form_token=access.form_token(token), **shown)
    if not session_token(request):
        set_session(request, response, token)
    return response


def error_page(request: Request, status: int) -> Response:
    if status >= 500:
        return _render(request, "message", status, message="failed")
    if status in (404, 405):
        return _render(request, "message", status, message="no_such_page")
    return _render(request, "message", status, message="unreadable")


def _render(request: Request, template: str, status: int, **shown: Any) -> Response:
    chosen = request.query_params.get("lang") or request.cookies.get(_LANGUAGE)
    language = choose_language(chosen, request.headers.get("accept-language", ""))
    common = {"t": words(language), "language": language, "home": _way_home(request)}
    html = _templates.get_template(f"{template}.html").render(shown | common)
    response = HTMLResponse(html, status)
    if "lang" in request.query_params:
        _set_cookie(request, response, _LANGUAGE, language)
    return response


def _way_home(request: Request) -> str:
    """Relative, since a proxy may serve the app under a path of its own."""
    depth = request.scope["raw_path"].count(b"/") - 1
    return "../" * depth or "./"


def _set_cookie(request: Request, response: Response, name: str, value: str) -> None:
    is_https = request.url.scheme == "https"
    response.set_cookie(name, value, access.SESSION_SECONDS, httponly=True, samesite="lax", secure=is_https)
