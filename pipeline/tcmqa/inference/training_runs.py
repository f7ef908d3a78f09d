"""The checkpoints in a trainer's output folder."""

import json
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from tcmqa.core.progress import notice
from tcmqa.errors import UsageError
from tcmqa.inference.adapters import have_same_weights, is_adapter, weight_files

# checkpoint-500 is the Trainer's, and so also that of LLaMA-Factory, ms-swift, unsloth and TRL.
_CHECKPOINT = re.compile(r"(?:checkpoint|ckpt|global_step|step)[-_]?(\d{1,9})")


class Checkpoint(NamedTuple):
    folder: Path
    step: int | None  # None for a final model that does not say where training ended


def is_checkpoint(folder: Path) -> bool:
    return bool(_CHECKPOINT.fullmatch(folder.name))


def _numbered(folder: Path) -> list[Checkpoint]:
    found = []
    for child in folder.iterdir():
        if (match := _CHECKPOINT.fullmatch(child.name)) and child.is_dir():
            found.append(Checkpoint(child, int(match[1])))
    return sorted(found, key=lambda checkpoint: (checkpoint.step, checkpoint.folder))


def _holds_a_model(folder: Path) -> bool:
    return (is_adapter(folder) or (folder / "config.json").is_file()) and bool(weight_files(folder))


def run_in(folder: Path) -> Path | None:
    """The folder that holds the checkpoints: this one, or as with ms-swift, one inside it."""
    if any(_holds_a_model(checkpoint.folder) for checkpoint in _numbered(folder)):
        return folder
    if is_adapter(folder) or (folder / "config.json").is_file():
        return None
    if _numbered(folder):
        raise UsageError(f"none of the checkpoints in {folder.name} holds both a config and weights")
    runs = []
    for child in sorted(folder.iterdir()):
        with suppress(OSError):  # a file, or a folder that may not be read
            if _numbered(child):
                runs.append(child)
    if len(runs) > 1:
        raise UsageError(f"{folder.name} holds several runs; add one of them: {', '.join(run.name for run in runs)}")
    return run_in(runs[0]) if runs else None


def checkpoints_of(run: Path) -> list[Checkpoint]:
    """By step, and then the final model beside them, unless that is one of them again."""
    checkpoints = []
    for checkpoint in _numbered(run):
        if _holds_a_model(checkpoint.folder):
            checkpoints.append(checkpoint)
        else:
            notice(f"{checkpoint.folder.name} is left out: it lacks its config or its weights, perhaps only as yet")
    if not _holds_a_model(run):
        return checkpoints
    for checkpoint in reversed(checkpoints):
        if have_same_weights(run, checkpoint.folder):
            notice(f"The final model in {run.name} is {checkpoint.folder.name} again, and is not added twice")
            return checkpoints
    step = _last_step(run)
    is_later = step is not None and all(step > (checkpoint.step or 0) for checkpoint in checkpoints)
    return [*checkpoints, Checkpoint(run, step if is_later else None)]


def _last_step(run: Path) -> int | None:
    with suppress(OSError, ValueError, KeyError, TypeError):
        return int(json.loads((run / "trainer_state.json").read_bytes())["global_step"])
    return None
