"""What the viewer and the study app share as web servers."""

import logging
import socket
from collections.abc import Awaitable, Callable
from http import HTTPStatus

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import PlainTextResponse
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from tcmqa.core import limits
from tcmqa.errors import UsageError

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' data:; style-src 'self' 'unsafe-inline'; "
        "frame-ancestors 'none'; form-action 'self'; base-uri 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",  # else any site could load the viewer's data as a script
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}
_EXPLAINED = {
    411: "A request must state its length.",
    413: "This request is too large.",
    422: "A value in this address is not valid.",
}
_log = logging.getLogger(__name__)

ErrorPage = Callable[[Request, int], Response]
_Respond = Callable[[Request], Awaitable[Response]]


def plain_error(request: Request, status: int) -> Response:
    return PlainTextResponse(_EXPLAINED.get(status, f"{HTTPStatus(status).phrase}."), status)


def new_app(error_page: ErrorPage = plain_error, most_bytes: int = limits.REQUEST_BYTES) -> FastAPI:
    """One that loads nothing from elsewhere, refuses large requests unread, and words every error for a person."""
    app = FastAPI(docs_url=None, redoc_url=None, openapi_url=None)

    @app.exception_handler(HTTPException)
    async def refused(request: Request, error: HTTPException) -> Response:
        response = error_page(request, error.status_code)
        response.headers.update(error.headers or {})
        return response

    @app.exception_handler(RequestValidationError)
    async def invalid(request: Request, error: RequestValidationError) -> Response:
        return error_page(request, 422)

    @app.middleware("http")
    async def guard(request: Request, respond: _Respond) -> Response:
        response = await _respond_or_explain(request, respond, error_page, most_bytes)
        response.headers.update({name: value for name, value in _HEADERS.items() if name not in response.headers})
        return response

    return app


async def _respond_or_explain(request: Request, respond: _Respond, error_page: ErrorPage, most_bytes: int) -> Response:
    length = request.headers.get("content-length", "0")
    if "transfer-encoding" in request.headers:
        return error_page(request, 411)
    if not length.isdecimal() or int(length[:12]) > most_bytes:
        return error_page(request, 413)
    try:
        return await respond(request)
    except ClientDisconnect:  # a phone lost its signal in mid-request
        return error_page(request, 400)
    except Exception:
        _log.exception("A request failed")
        return error_page(request, 500)


def serve(app: FastAPI, host: str, port: int, announce: Callable[[str], None]) -> None:
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET, backlog=512
        )
    except OSError as error:
        raise UsageError(f"cannot listen on {host}:{port} ({error.strerror}); choose another with --port") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    announce(f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}/")
    uvicorn.Server(uvicorn.Config(app, log_level="warning", access_log=False)).run([listener])
