"""Add entries to decisions.toml and take them back, leaving every other line as it is.

It is edited as text: that keeps comments wherever they stand, and stays quick with thousands of entries.
"""

import re
import secrets
from collections.abc import Callable, Sequence
from typing import Any

import tomlkit

from tcmqa.core.config.toml_files import TOML_VERSION, parse_toml
from tcmqa.core.project import Folders
from tcmqa.core.storage.files import locked, write_text
from tcmqa.core.text.encodings import decode
from tcmqa.corpus.decisions import Decision, Decisions, Entry, LeftOutDecision, PageCheck, PairDecision, load_decisions
from tcmqa.errors import UsageError

_TABLES = {Decision: "decision", LeftOutDecision: "left_out", PairDecision: "pair", PageCheck: "check"}
_FIRST_KEYS = ("item", "items", "id", "action", "verdict")
_BEFORE_A_HEADER = re.compile(r"^(?=[ \t]*\[\[)", re.MULTILINE)
_BATCH = re.compile(r"""^[ \t]*batch[ \t]*=[ \t]*["'](\w+)["']""", re.MULTILINE)
_EMPTY_LIST = re.compile(rf"^(?:{'|'.join(_TABLES.values())})[ \t]*=[ \t]*\[\s*\]", re.MULTILINE)


class OutOfDateError(UsageError):
    """What someone saw is no longer so."""


def add_batch(project: Folders, entries_given: Callable[[Decisions], Sequence[Entry]]) -> str:
    """The entries are made under the lock, from the file as it is then. Returns their batch."""
    batch = secrets.token_hex(4)
    with locked(project.lock("decisions")):
        entries = entries_given(load_decisions(project))
        if entries:
            text = _EMPTY_LIST.sub("", _text(project)).rstrip("\n") + "\n"
            _write(project, text + "".join(_as_toml(entry, batch) for entry in entries))
    return batch


def remove_batch(project: Folders, batch: str | None = None) -> int:
    """By default the last. Returns how many entries it had."""
    with locked(project.lock("decisions")):
        before, text = load_decisions(project), _text(project)
        batch = batch or next(reversed(_BATCH.findall(text)), None)
        blocks = _BEFORE_A_HEADER.split(text)
        removed = [at for at, block in enumerate(blocks) if batch in _BATCH.findall(block)]
        if not removed:
            raise OutOfDateError("decisions.toml holds no such decision to undo")
        for at in removed:
            blocks[at] = "".join(line for line in blocks[at].splitlines(True) if line.lstrip().startswith("#"))
        text = "".join(blocks).rstrip("\n") + "\n"
        after = parse_toml(text.encode(), Decisions, project.decisions.name)
        for table in ("decision", "left_out", "pair"):
            if getattr(after, table) != [entry for entry in getattr(before, table) if entry.batch != batch]:
                raise UsageError(f'decisions.toml is laid out unusually; remove the entries of batch "{batch}" by hand')
        _write(project, text)
    return len(removed)


def _text(project: Folders) -> str:
    return decode(project.decisions.read_bytes()) if project.decisions.exists() else f"version = {TOML_VERSION}\n"


def _write(project: Folders, text: str) -> None:
    try:
        parse_toml(text.encode(), Decisions, project.decisions.name)
    except UsageError as error:
        raise UsageError(
            f"nothing was written, since each entry must be a table such as [[decision]]: {error}"
        ) from None
    write_text(project.decisions.resolve(), text)


def _as_toml(entry: Entry, batch: str) -> str:
    given = entry.model_dump(exclude_defaults=True) | (
        {"verdict": entry.verdict} if isinstance(entry, PageCheck) else {}
    )
    ordered = {name: given[name] for name in _FIRST_KEYS if name in given} | given | {"batch": batch}
    lines = "".join(f"{name} = {_value(value)}\n" for name, value in ordered.items())
    return f"\n[[{_TABLES[type(entry)]}]]\n{lines}"


def _value(value: Any) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{name} = {_value(part)}" for name, part in value.items()) + " }"
    return str(tomlkit.item(value).as_string())
