"""The app's routes. Plain forms, so that it also works without scripts.

Handlers are coroutines that never wait while they hold the database, so requests take their turns on one
connection, and a response is on disk before it is acknowledged.
"""

from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.responses import RedirectResponse
from fastapi.staticfiles import StaticFiles
from starlette.datastructures import FormData
from starlette.exceptions import HTTPException

from tcmqa.core.web_server import new_app
from tcmqa.study import access
from tcmqa.study.database import connect, text_formats, transaction
from tcmqa.study.desk import Desk, Entered, Shown
from tcmqa.study.screens import error_page, page, session_token, set_session
from tcmqa.study.text_answers import installed_format


def _go(path: str) -> Response:
    return RedirectResponse(path, 303)


async def _read_form(request: Request) -> FormData:
    try:
        return await request.form(max_files=0)
    except ValueError:  # the multipart parser's own errors
        raise HTTPException(400) from None


def _is_ours(request: Request, form: FormData) -> bool:
    is_cross_site = request.headers.get("sec-fetch-site") == "cross-site"
    return not is_cross_site and access.is_own_form(session_token(request), str(form.get("form_token", "")))


def _entered(form: FormData) -> Entered:
    letters, domains = ([str(value) for value in form.getlist(name)] for name in ("answer", "domains"))
    difficulty, reason, text, confirmed = (
        str(form.get(name, "")) for name in ("difficulty", "reason", "text", "confirmed")
    )
    return Entered(letters, domains, difficulty, reason, text, confirmed)


def _act(request: Request, form: FormData, desk: Desk, item: Shown) -> Response:
    action, entered = form.get("action", "answer"), _entered(form)
    if action == "pause":
        desk.pause(item)
    elif action == "resume":
        desk.resume(item)
    elif action not in ("answer", "flag"):
        return error_page(request, 400)
    elif lacking := desk.flag(item, entered) if action == "flag" else desk.answer(item, entered):
        return page(request, "item", 422, item=item, entered=entered, lacking=lacking, action=action)
    return _go("./")


def create_app(study: Path) -> FastAPI:
    app, db, guesses = new_app(error_page), connect(study), access.GuessLimit()
    for name in text_formats(db):
        installed_format(name)  # better now than at someone's hundredth item
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))

    @app.get("/")
    async def current_item(request: Request) -> Response:
        with transaction(db):
            if (person := access.signed_in(db, session_token(request))) is None:
                return page(request, "signin")
            desk = Desk(db, person)
            if not (item := desk.open_item()):
                return page(request, "message", message="done")
            if item.is_paused:
                return page(request, "paused", item=item)
            desk.show(item)
            already = "already" in request.query_params
            return page(request, "item", item=item, entered=Entered(), lacking=[], already=already)

    @app.get("/signin")
    async def sign_in_form(request: Request) -> Response:
        return page(request, "signin")

    @app.post("/signin")
    async def sign_in(request: Request) -> Response:
        form, address = await _read_form(request), request.client.host if request.client else ""
        if not _is_ours(request, form):
            return page(request, "signin", 403, error="expired")
        if not guesses.allows(address):
            return page(request, "signin", 429, error="too_many")
        with transaction(db):
            token = access.sign_in(db, str(form.get("code", "")), session_token(request))
        if not token:
            guesses.note_failure(address)
            return page(request, "signin", 401, error="wrong_code")
        response = _go("./")
        set_session(request, response, token)
        return response

    @app.get("/respond")
    async def reopened_form() -> Response:
        """Without scripts this address stays in the browser's bar and history."""
        return _go("./")

    @app.post("/respond")
    async def respond(request: Request) -> Response:
        form = await _read_form(request)
        with transaction(db):
            if (person := access.signed_in(db, session_token(request))) is None:
                return page(request, "signin", 401, error="expired")
            if not _is_ours(request, form):
                return page(request, "message", 403, message="expired")
            desk, item_id = Desk(db, person), str(form.get("item", ""))
            if form.get("action") == "signout":
                access.sign_out(db, session_token(request))
                return _go("./")
            if item := desk.open_item(item_id):
                return _act(request, form, desk, item)
            if desk.has_answered(item_id):  # another tab, the back button, or a retry after a lost acknowledgement
                return _go("./?already")
            return page(request, "message", 404, message="not_yours")

    return app
