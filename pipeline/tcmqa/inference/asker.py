"""Ask a model what its store lacks."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Self

from tcmqa.core.config import load_config
from tcmqa.core.progress import notice, track
from tcmqa.core.project import Folders, Project
from tcmqa.core.storage.files import locked, remove, write_json
from tcmqa.core.storage.shards import append_shard
from tcmqa.errors import ModelError
from tcmqa.inference.accounts import accounts_of, spender_of, spent_by
from tcmqa.inference.dry_runs import is_dry_run, stop_if_dry
from tcmqa.inference.engines.interface import THINKS_UNASKED, Engine, Failure, Reply, Request, thinks_unasked
from tcmqa.inference.engines.launcher import open_engine
from tcmqa.inference.model_pins import PinnedModel
from tcmqa.inference.reply_saver import Answered, ReplySaver
from tcmqa.inference.reply_store import StoredByKey, as_shard, reply_folder
from tcmqa.inference.spending.log import LogWriter
from tcmqa.inference.spending.meter import BudgetSpent, Meter

_FEWEST_FAILURES_TO_STOP = 8


@dataclass(frozen=True)
class Again:
    """Which stored replies to ask for anew."""

    everything: bool = False
    kinds: tuple[str, ...] = ()  # empty, refused, too_long
    is_a_trial: bool = False  # under a limit, so that other stored replies will go on counting

    def __bool__(self) -> bool:
        return self.everything or bool(self.kinds)

    def covers(self, request: Request, stored: Reply) -> bool:
        if self.everything or stored.finish in self.kinds:
            return True
        is_blank = stored.is_generated and not stored.text.strip() and not stored.reasoning
        return "empty" in self.kinds and (is_blank or thinks_unasked(request, stored))


NOTHING_AGAIN = Again()


def unanswered(requests: Sequence[Request], stored: Mapping[str, Reply], again: Again) -> list[Request]:
    """Those to ask, each once."""
    distinct = {request.key: request for request in requests}
    return [request for key, request in distinct.items() if key not in stored or again.covers(request, stored[key])]


class _NotStored(Exception):
    """Ends a rehearsal."""


class Asker:
    """The engine starts only if something has to be asked, and the budget allows it."""

    def __init__(self, project: Folders, model: PinnedModel) -> None:
        self._project, self._model = project, model
        self._folder = reply_folder(project, model)
        self._stack = ExitStack()
        self._engine: Engine | None = None
        self._stored = StoredByKey(self._folder)
        self._log = LogWriter(project, spender_of(project, model))
        self._unstored: dict[str, Request] | None = None  # by key, during a rehearsal
        self.asked = 0

    def __enter__(self) -> Self:
        if is_dry_run():
            return self
        busy = f"another run that is asking {self._model.key}"
        # By key too, or a run under changed settings would spend the same budget again. Always in this order.
        for name in (f"asking-{self._model.key}", f"replies-{self._folder.name}"):
            self._stack.enter_context(locked(self._project.lock(name), busy))
        self._stack.callback(self._log.close)
        return self

    def __exit__(self, *error: object) -> None:
        self._stack.close()

    def announce(self, jobs: Iterable[Callable[[], object]]) -> None:
        """If the model has been asked before, say how much these jobs are about to ask of it. To find that out, each
        is run as far as stored replies take it. A dry run ends here, if there is anything to ask."""
        known = self._stored.read()
        if not known and not is_dry_run():
            return
        unstored: dict[str, Request] = {}
        self._unstored = unstored
        try:
            for job in jobs:
                with suppress(_NotStored):
                    job()
        finally:
            self._unstored = None
        if unstored:
            stop_if_dry(self._model.key, list(unstored.values()))
            notice(
                f"{self._model.key} will be asked {len(unstored)} requests for extraction that are not among its "
                f"{len(known)} stored replies, and more if a reply has to be followed up. Sources or settings "
                "have changed, or an upgrade has changed what it is asked. Earlier replies and releases stay"
            )

    def replies(self, requests: Sequence[Request]) -> list[Reply]:
        """One per request, without log-probabilities."""
        if self._unstored is not None and (wanted := unanswered(requests, self._stored.read(), NOTHING_AGAIN)):
            self._unstored |= {request.key: request for request in wanted}
            raise _NotStored
        self.fetch(requests)
        known = self._stored.read()
        return [known[request.key] for request in requests]

    def fetch(self, requests: Sequence[Request], again: Again = NOTHING_AGAIN) -> None:
        """Store a reply to each request. If some fail, the others are still asked before `ModelError` is raised."""
        wanted = unanswered(requests, self._stored.read(), again)
        if not wanted:
            return
        stop_if_dry(self._model.key, wanted)
        if not self._meter.has_room():
            raise self._meter.refusal()
        settled_path = self._folder / "settled.json"
        if again.everything and not again.is_a_trial:  # no earlier reply will count beside the new ones
            remove(settled_path)
        if not self._engine:
            self._engine = self._stack.enter_context(open_engine(self._model.handle, settled_path, self._meter))
        before = self.asked
        try:
            failures = self._ask(self._engine, wanted)
        except BudgetSpent:
            raise self._meter.refusal() from None  # with what the last requests in flight took
        if failures:
            raise ModelError(f"{len(failures)} of {len(wanted)} requests failed. The last: {failures[-1].cause}")
        if missing := len(wanted) - (self.asked - before):
            raise ModelError(f"the engine returned no reply to {missing} requests")

    @cached_property
    def _meter(self) -> Meter:
        """Made under the locks, so that no other run is spending the same budget."""
        project = self._project
        # A stage is given no config. It only tells whose earlier spending is whose, and shapes no output.
        config = project.config if isinstance(project, Project) else load_config(project.root)
        account = accounts_of(project, config.models, self._model)[self._model.key]
        return Meter(self._model.handle.spec, spent_by(project, account), self._log)

    def _ask(self, engine: Engine, requests: list[Request]) -> list[Failure]:
        # Twice what is in flight, since the requests that are being retried pile up and end together.
        patience = max(2 * self._model.handle.spec.concurrency, _FEWEST_FAILURES_TO_STOP)
        failures: list[Failure] = []
        in_a_row = 0
        asking = track(f"Asking {self._model.key}", len(requests), is_slow=True, remark=self._meter.progress)
        with ReplySaver(self._save) as saver, asking as advance:
            for position, outcome in engine.generate(requests):
                advance(1)
                if isinstance(outcome, Reply) and thinks_unasked(requests[position], outcome):
                    outcome = Failure(THINKS_UNASKED)
                if isinstance(outcome, Failure):
                    failures.append(outcome)
                    in_a_row += 1
                    if in_a_row == patience:
                        raise ModelError(f"{patience} requests failed in a row. The last: {outcome.cause}")
                    continue
                in_a_row = 0
                self.asked += 1
                saver.add(requests[position], outcome)
        return failures

    def _save(self, answered: Answered) -> None:
        if not (self._folder / "model.json").exists():
            write_json(self._folder / "model.json", self._model.identity)
        self._log.sync()
        append_shard(self._folder, as_shard(answered, self._log.name))
