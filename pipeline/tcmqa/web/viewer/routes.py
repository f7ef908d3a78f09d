"""The viewer's routes: the site's files, made on demand and with nothing withheld."""

import mimetypes
import secrets
import threading
from bisect import bisect_right
from pathlib import Path
from typing import Annotated, Any

from fastapi import Depends, FastAPI, Query, Request, Response
from fastapi.responses import HTMLResponse
from starlette.middleware.trustedhost import TrustedHostMiddleware

from tcmqa.core import limits
from tcmqa.core.language import ENGLISH, LANGUAGES, _, stored
from tcmqa.core.project import Project
from tcmqa.core.web_server import new_app, plain_error
from tcmqa.errors import TcmqaError, UsageError
from tcmqa.release.lineage import find_item, find_number
from tcmqa.release.results import Results
from tcmqa.release.review.queue import Queue
from tcmqa.release.withheld import Withheld
from tcmqa.web.desk.routes import desk_routes
from tcmqa.web.report.rendering import Setting
from tcmqa.web.site.pictures import as_webp, marked_png
from tcmqa.web.site.site_files import SiteFiles

Count = Annotated[int, Query(ge=1, le=10**6)]


class _Current:
    """The release being shown, which follows `latest` as runs publish."""

    def __init__(self, root: Path, name: str) -> None:
        self._root, self._name, self._lock = root, name, threading.Lock()
        results = Results(root, name)
        self.token = None if results.is_named else secrets.token_urlsafe(24)
        self._show(results)

    def _show(self, results: Results) -> None:
        self._site = SiteFiles(results, Setting.VIEWER, Withheld(), self.token)
        self._queue: Queue | None = None

    def __call__(self) -> SiteFiles:
        with self._lock:
            if not self._site.results.is_current():
                self._show(Results(self._root, self._name))
            return self._site

    def with_queue(self) -> tuple[SiteFiles, Queue]:
        self()
        with self._lock:
            self._queue = self._queue or Queue(Project(self._root), self._site.results)
            return self._site, self._queue


def _language(request: Request) -> str:
    asked = request.query_params.get("lang", ENGLISH)
    return asked if asked in LANGUAGES else ENGLISH


Language = Annotated[str, Depends(_language)]


def create_viewer(root: Path, name: str) -> FastAPI:
    current = _Current(root, name)

    def view(language: str, given: dict[str, Any] | None = None) -> Response:
        return HTMLResponse(current().view_page(language, given))

    def problem(request: Request, status: int, message: str) -> Response:
        return HTMLResponse(current().view_page(_language(request), problem=message), status)

    def error_page(request: Request, status: int) -> Response:
        if status != 422:
            return plain_error(request, status)
        return problem(request, status, _("A value in this address is not valid. Pages and copies count from 1."))

    app = new_app(error_page, limits.VIEWER_REQUEST_BYTES)
    # Another site could otherwise point its own name at this port and read the sources.
    app.add_middleware(TrustedHostMiddleware, allowed_hosts=["127.0.0.1", "localhost"])

    app.include_router(desk_routes(current.with_queue, current.token))

    @app.exception_handler(TcmqaError)
    def not_found(request: Request, error: TcmqaError) -> Response:
        return problem(request, 404, stored(str(error)))

    @app.get("/metric/{metric_id}")
    def metric(language: Language, metric_id: str, page: Count = 1) -> Response:
        if not find_number(current().results, metric_id):
            raise UsageError(f'"{metric_id}" is no number of this release')
        return view(language)

    @app.get("/item/{reference}")
    def item(language: Language, reference: str, copy: Count = 1) -> Response:
        site = current()
        position = site.contents.position[find_item(site.results, reference)]
        file = f"items/{bisect_right(site.details.starts, position) - 1}"
        return view(language, {file: site.makers[file]()})

    @app.get("/item/{item_id}/{copy}/{sheet}.png")
    def marked_picture(item_id: str, copy: int, sheet: int) -> Response:
        site = current()
        copies = site.contents.copies_of([item_id])[copy - 1 : copy]
        sheets = site.sheets.source.of_copy(copies[0]) if copies else []
        if not 1 <= sheet <= len(sheets) or not (shown := sheets[sheet - 1]).is_picture:
            raise UsageError("there is no such page")
        picture = site.sheets.source.picture(shown.document_id, shown.page)
        return Response(marked_png(picture, shown.boxes), media_type="image/png")

    @app.get("/items")
    @app.get("/compare")
    @app.get("/review")
    @app.get("/rejections")
    @app.get("/rejection/{number}")
    def listing(request: Request, language: Language, page: Count = 1) -> Response:
        models = {entrant.model for entrant in current().contents.entrants}
        for model in filter(None, map(request.query_params.get, ("first", "second", "right", "wrong"))):
            if model not in models:
                raise UsageError(f'"{model}" is no scored model of this release')
        return view(language)

    @app.get("/pages/{document_id}/{page}.webp")
    def picture(document_id: str, page: int) -> Response:
        # Its address holds its file's hash, so the browser may keep it.
        content = as_webp(current().sheets.source.picture(document_id, page))
        return Response(content, media_type="image/webp", headers={"Cache-Control": "private, max-age=3600"})

    @app.get("/data/{name:path}.js")
    def data(name: str) -> Response:
        if name not in (site := current()).makers:
            raise UsageError("there is no such page")
        return Response(site.data_file(name), media_type="text/javascript")

    @app.get("/{path:path}")
    def report(path: str) -> Response:
        path = path or "index.html"
        if path not in (pages := current().pages):
            raise UsageError("there is no such page")
        return Response(pages[path](), media_type=mimetypes.guess_type(path)[0])

    return app
