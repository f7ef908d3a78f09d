"""What the viewer and the study app share as web servers."""

import socket
from collections.abc import Awaitable, Callable

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.responses import PlainTextResponse

from tcmqa import limits
from tcmqa.errors import UsageError

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' data:; style-src 'self' 'unsafe-inline'; "
        "frame-ancestors 'none'; form-action 'self'; base-uri 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def new_app() -> FastAPI:
    """One that loads nothing from elsewhere, and refuses large requests unread."""
    app = FastAPI(docs_url=None, redoc_url=None, openapi_url=None)

    @app.middleware("http")
    async def guard(request: Request, respond: Callable[[Request], Awaitable[Response]]) -> Response:
        length = request.headers.get("content-length", "0")
        if "transfer-encoding" in request.headers:
            return PlainTextResponse("A request must state its length.", 411)
        if not length.isdecimal() or int(length[:12]) > limits.REQUEST_BYTES:
            return PlainTextResponse(f"A request may have at most {limits.REQUEST_BYTES} bytes.", 413)
        response = await respond(request)
        response.headers.update(_HEADERS)
        return response

    return app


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
