"""The desk's routes. Only a page that this viewer served may write."""

import secrets
from collections.abc import Callable
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, Request, Response

from tcmqa.core.config.sections import Settings
from tcmqa.corpus.decision_batches import OutOfDateError, remove_batch
from tcmqa.corpus.decisions import Defect
from tcmqa.errors import TcmqaError, UsageError
from tcmqa.release.review.bulk import plan_for_all
from tcmqa.release.review.queue import Queue
from tcmqa.release.review.rulings import Ruling, record
from tcmqa.web.desk import screens
from tcmqa.web.site.data_files import as_json, said
from tcmqa.web.site.site_files import SiteFiles

TOKEN_HEADER = "x-tcmqa-token"
Opened = tuple[SiteFiles, Queue]
ForAll = Literal["keep", "exclude", "merge", "exclude file"]


class _ForAll(Settings):
    action: ForAll
    reason: str = ""
    file: str = ""
    state: str  # of the preview
    note: str = ""
    defect: Defect | None = None


class _Undo(Settings):
    batch: str


class _RefusedError(UsageError):
    pass


def _answer(make: Callable[[], Any]) -> Response:
    try:
        status, data = 200, make()
    except (TcmqaError, OSError) as error:
        status = {OutOfDateError: 409, _RefusedError: 403}.get(type(error), 400)  # type: ignore[arg-type]
        data = {"problem": said(str(error))}
    return Response(as_json(data), status, media_type="application/json")


def desk_routes(opened: Callable[[], Opened], token: str | None) -> APIRouter:
    """Without a token, nothing can be written."""
    router = APIRouter(prefix="/review")

    def refusal(request: Request) -> str | None:
        """Another site can neither read the token nor send its header."""
        if token is None:
            return "a named release never changes; review the latest one"
        own_origin = f"http://{request.headers.get('host')}"
        is_ours = secrets.compare_digest(request.headers.get(TOKEN_HEADER, "").encode(), token.encode())
        if not is_ours or request.headers.get("origin", own_origin) != own_origin:
            return "this page is not from the viewer that is running now; reload it"
        return None

    def writing(refused: str | None, write: Callable[[Queue], Any]) -> Response:
        def checked() -> Any:
            if refused:
                raise _RefusedError(refused)
            return write(opened()[1])

        return _answer(checked)

    @router.get("/queue")
    def queue(reason: str = "", file: str = "") -> Response:
        return _answer(lambda: screens.listing(opened()[1], reason, file))

    @router.get("/entry")
    def entry(id: str) -> Response:
        return _answer(lambda: screens.screen(*opened(), id))

    @router.get("/all")
    def preview(action: ForAll, reason: str = "", file: str = "") -> Response:
        return _answer(lambda: screens.preview(queue := opened()[1], plan_for_all(queue, action, reason, file)))

    @router.post("/decide")
    def decide(ruling: Ruling, refused: Annotated[str | None, Depends(refusal)]) -> Response:
        return writing(refused, lambda queue: {"batch": record(queue, [ruling])})

    @router.post("/all")
    def decide_for_all(asked: _ForAll, refused: Annotated[str | None, Depends(refusal)]) -> Response:
        def write(queue: Queue) -> dict[str, Any]:
            plan = plan_for_all(queue, asked.action, asked.reason, asked.file)
            if plan.state != asked.state:
                raise OutOfDateError("these are no longer the ones that were shown; look at them again")
            return {"batch": record(queue, plan.given(asked.note, asked.defect))}

        return writing(refused, write)

    @router.post("/undo")
    def undo(asked: _Undo, refused: Annotated[str | None, Depends(refusal)]) -> Response:
        return writing(refused, lambda queue: {"undone": remove_batch(queue.subjects.project, asked.batch)})

    return router
