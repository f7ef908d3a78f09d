"""Which of the project's spending is whose.

An entry keeps what it has spent when its settings change or its key is renamed. Two entries for one model, say with
thinking on and off, each have their own.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from tcmqa.core.config import ModelSpec
from tcmqa.core.project import Folders
from tcmqa.core.storage.files import digest, read_json
from tcmqa.core.storage.shards import intact_shards
from tcmqa.errors import StorageError
from tcmqa.inference.model_pins import PinnedModel, pinned_model
from tcmqa.inference.reply_store import log_of, read_shard, reply_folder
from tcmqa.inference.spending.log import Spender, log_files, read_requests, read_spender
from tcmqa.inference.spending.tally import Counts, Demand, Tally, credible


@dataclass
class Account:
    """Where an entry's spending is written down, by path under replies/. Finding it reads no request."""

    logs: dict[str, int] = field(default_factory=dict)  # with their sizes, since one may be growing
    shards: list[str] = field(default_factory=list)  # a reply counts from here if no log has it
    logs_of_shards: list[str] = field(default_factory=list)  # the names of those that exist, whoever's they are

    @property
    def records(self) -> list[str]:
        return [*self.shards, *self.logs]


class _Log(NamedTuple):
    path: Path
    spender: Spender
    size: int


@dataclass
class _Entry:
    key: str
    model: str | None = None
    folders: set[str] = field(default_factory=set)  # that it uses now, or has asked into
    first_log: str | None = None


def spender_of(project: Folders, model: PinnedModel) -> Spender:
    return Spender(model.key, _hosted_model(model.identity), reply_folder(project, model).name)


def _hosted_model(identity: dict[str, Any]) -> str | None:
    """Weights that run here have a dtype. Their name does not tell them apart, since adapters share it."""
    return None if identity.get("dtype") else digest([identity.get(part) for part in ("engine", "name", "server")])


def accounts_of(
    project: Folders, models: Mapping[str, ModelSpec], known: PinnedModel | None = None
) -> dict[str, Account]:
    """For each entry that can be asked. `known` is one of them as it is about to be asked."""
    logs = _logs(project)
    entries = [_entry(project, key, pinned, logs) for key, pinned in sorted(_pins(project, models, known).items())]
    accounts = {entry.key: Account() for entry in entries}
    by_spender: dict[tuple[str, str | None], list[_Log]] = defaultdict(list)
    for log in logs:
        by_spender[log.spender.key, log.spender.model].append(log)
    for (key, model), own in by_spender.items():
        if owner := _owner(entries, key, model, {log.spender.folder for log in own}, own[-1].path.name):
            accounts[owner].logs |= {log.path.relative_to(project.replies).as_posix(): log.size for log in own}
    for folder in sorted(project.replies.glob("*/")):
        if owner := _owner(entries, None, _model_in(folder), {folder.name}, ""):
            accounts[owner].shards += [f"{folder.name}/{shard.name}" for shard in intact_shards(folder)]
            accounts[owner].logs_of_shards += [log.path.name for log in logs if log.spender.folder == folder.name]
    return accounts


def _model_in(folder: Path) -> str | None:
    """Without its description, a folder of replies is known only to an entry that uses it."""
    with suppress(StorageError):
        if identity := read_json(folder / "model.json"):
            return _hosted_model(identity)
    return None


def _pins(
    project: Folders, models: Mapping[str, ModelSpec], known: PinnedModel | None
) -> dict[str, PinnedModel | None]:
    askable = {key: spec for key, spec in models.items() if spec.named_engine != "recorded"}
    pins = {key: pinned_model(project, key, spec) for key, spec in askable.items()}
    return pins | ({known.key: known} if known else {})


def _logs(project: Folders) -> list[_Log]:
    logs = []
    for path in log_files(project):
        with suppress(FileNotFoundError):  # its run has just ended, with nothing billed
            logs.append(_Log(path, read_spender(path), path.stat().st_size))
    return logs


def _entry(project: Folders, key: str, pinned: PinnedModel | None, logs: list[_Log]) -> _Entry:
    entry = _Entry(key)
    if pinned:
        now = spender_of(project, pinned)
        entry.model, entry.folders = now.model, {now.folder}
    for log in logs:
        if (log.spender.key, log.spender.model) == (key, entry.model):
            entry.folders.add(log.spender.folder)
            entry.first_log = entry.first_log or log.path.name
    return entry


def _owner(entries: list[_Entry], key: str | None, model: str | None, folders: set[str], last_log: str) -> str | None:
    """Of what was spent under this key on this model. None if its entry was removed."""
    unchanged = [entry for entry in entries if (entry.key, entry.model) == (key, model)]
    renamed = [entry for entry in entries if entry.folders & folders]
    # One that was already asking while the other still did is no new name for it.
    later = [entry for entry in entries if not entry.first_log or entry.first_log > last_log]
    renamed_and_changed = [entry for entry in later if model and entry.model == model]
    moved = [entry for entry in entries if entry.key == key]  # to another name or server
    return next((entry.key for entry in (*unchanged, *renamed, *renamed_and_changed, *moved)), None)


def spent_by(project: Folders, account: Account) -> Tally:
    total = Tally()
    for record in account.records:
        _add_record(total, project, account, record)
    return total


def records_of(project: Folders, account: Account) -> Iterator[tuple[str, Tally]]:
    """Each file that holds spending, with how much."""
    for record in account.records:
        tally = Tally()
        _add_record(tally, project, account, record)
        if tally.requests:
            yield record, tally


def _add_record(tally: Tally, project: Folders, account: Account, record: str) -> None:
    if record in account.logs:
        for demand, counts in read_requests(project.replies / record, account.logs[record]):
            tally.add(demand, counts)
        return
    for demand, counts in _unlogged_replies(project.replies / record, account.logs_of_shards):
        tally.add(demand, counts, has_limit=False)


def _unlogged_replies(shard: Path, logs: list[str]) -> Iterator[tuple[Demand, Counts]]:
    """Stored by a version that kept no log, or in a run whose log is lost."""
    if log_of(shard) in logs:
        return
    for row in read_shard(
        shard, ["prompt", "output", "reasoning", "finish", "input_tokens", "output_tokens"]
    ).to_pylist():
        written = len(f"{row['reasoning'] or ''}{row['output']}".encode())
        counts = credible(row["input_tokens"], row["output_tokens"], has_text=bool(written))
        if row["finish"] in ("stop", "length") or counts != Counts():
            yield Demand(len(row["prompt"].encode()), written + 1), counts
