"""The app's routes. Plain forms, so that it also works without scripts.

Handlers are coroutines that never wait while they hold the database, so requests take their turns on one
connection, and a response is on disk before it is acknowledged.
"""

from pathlib import Path
from typing import Any

import jinja2
from fastapi import FastAPI, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from fastapi.staticfiles import StaticFiles
from starlette.datastructures import FormData

from tcmqa.serving import new_app
from tcmqa.study import access
from tcmqa.study.answering import Desk, Entered, Shown
from tcmqa.study.database import connect, transaction
from tcmqa.study.domains import DOMAINS, RATINGS
from tcmqa.study.wording import LANGUAGES, choose_language, words
from tcmqa.text.letters import LETTERS

_SESSION, _LANGUAGE = "tcmqa_session", "tcmqa_language"
_templates = jinja2.Environment(
    loader=jinja2.PackageLoader("tcmqa.study"), autoescape=True, trim_blocks=True, lstrip_blocks=True
)
_templates.globals |= {"LANGUAGES": LANGUAGES, "LETTERS": LETTERS, "DOMAINS": DOMAINS, "RATINGS": RATINGS}


def _token(request: Request) -> str:
    return request.cookies.get(_SESSION, "")


def _set_cookie(request: Request, response: Response, name: str, value: str) -> Response:
    response.set_cookie(
        name, value, access.SESSION_SECONDS, httponly=True, samesite="lax", secure=request.url.scheme == "https"
    )
    return response


def _page(request: Request, template: str, status: int = 200, **shown: Any) -> Response:
    """A visitor without a session gets a random token too, so that the sign-in form is protected like the others."""
    token = _token(request) or access.new_token()
    language = choose_language(
        request.query_params.get("lang") or request.cookies.get(_LANGUAGE), request.headers.get("accept-language", "")
    )
    html = _templates.get_template(f"{template}.html").render(
        shown, t=words(language), language=language, form_token=access.form_token(token)
    )
    response = HTMLResponse(html, status)
    if "lang" in request.query_params:
        _set_cookie(request, response, _LANGUAGE, language)
    return response if _token(request) else _set_cookie(request, response, _SESSION, token)


def _go(path: str) -> Response:
    return RedirectResponse(path, 303)


def _is_ours(request: Request, form: FormData) -> bool:
    return request.headers.get("sec-fetch-site") != "cross-site" and access.is_own_form(
        _token(request), str(form.get("form_token", ""))
    )


def _entered(form: FormData) -> Entered:
    letters, domains = ([str(value) for value in form.getlist(name)] for name in ("answer", "domains"))
    return Entered(letters, domains, str(form.get("difficulty", "")), str(form.get("reason", "")))


def _act(request: Request, form: FormData, desk: Desk, item: Shown) -> Response:
    action, entered = form.get("action", "answer"), _entered(form)
    if action == "pause":
        desk.pause(item)
    elif action == "resume":
        desk.resume(item)
    elif action == "flag":
        desk.flag(item, entered)
    elif lacking := desk.answer(item, entered):
        return _page(request, "item", 422, item=item, entered=entered, lacking=lacking)
    return _go("./")


def create_app(study: Path) -> FastAPI:
    app, db, guesses = new_app(), connect(study), access.GuessLimit()
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))

    @app.get("/")
    async def current_item(request: Request) -> Response:
        with transaction(db):
            if (person := access.signed_in(db, _token(request))) is None:
                return _page(request, "signin")
            desk = Desk(db, person)
            if not (item := desk.open_item()):
                return _page(request, "message", message="done")
            if item.is_paused:
                return _page(request, "paused", item=item)
            desk.show(item)
            return _page(
                request, "item", item=item, entered=Entered(), lacking=[], already="already" in request.query_params
            )

    @app.get("/signin")
    async def sign_in_form(request: Request) -> Response:
        return _page(request, "signin")

    @app.post("/signin")
    async def sign_in(request: Request) -> Response:
        form, address = await request.form(max_files=0), request.client.host if request.client else ""
        if not _is_ours(request, form):
            return _page(request, "signin", 403, error="expired")
        if not guesses.allows(address):
            return _page(request, "signin", 429, error="too_many")
        with transaction(db):
            token = access.sign_in(db, str(form.get("code", "")))
        if not token:
            guesses.note_failure(address)
            return _page(request, "signin", 401, error="wrong_code")
        return _set_cookie(request, _go("./"), _SESSION, token)

    @app.post("/respond")
    async def respond(request: Request) -> Response:
        form = await request.form(max_files=0)
        with transaction(db):
            if (person := access.signed_in(db, _token(request))) is None:
                return _page(request, "signin", 401, error="expired")
            if not _is_ours(request, form):
                return _page(request, "message", 403, message="expired")
            desk, item_id = Desk(db, person), str(form.get("item", ""))
            if form.get("action") == "signout":
                access.sign_out(db, _token(request))
                return _go("./")
            if item := desk.open_item(item_id):
                return _act(request, form, desk, item)
            # A double tap, the back button, or a retry after a lost acknowledgement.
            return (
                _go("./?already") if desk.has_answered(item_id) else _page(request, "message", 404, message="not_yours")
            )

    return app
