"""What the names in a tool's output folder tell: which files only accompany logs, and which logs belong together."""

import re
from collections.abc import Collection
from pathlib import Path, PurePath, PurePosixPath

from tcmqa.evaluation.predictions.peer_logs.tools import EVALSCOPE, INSPECT, LM_EVAL, OPENCOMPASS, tool_of

# How lm-eval ends the names of a run's files.
_DATED = re.compile(r".*_(\d{4}-\d\d-\d\dT[\d.-]+)\.jsonl?")
_SPLIT = re.compile(r"(.*)_(\d+)\.json")
_INSPECT_LISTINGS = ("logs.json", "listing.json", "eval-set.json")
# Beside a run's predictions/, which hold the same replies and more.
_OF_A_RUN = ("configs", "logs", "reports", "results", "reviews", "summary", "progress.json")


def without_companions(paths: list[Path]) -> list[Path]:
    """Without the scores, settings and second copies that lie beside logs. Any other file must hold replies."""
    if len(paths) == 1:
        return paths
    tools = {path: found.name for path in paths if (found := tool_of(path))}
    lm_eval_folders = {path.parent for path, tool in tools.items() if tool == LM_EVAL}
    companions = {path.parent / name for path, tool in tools.items() if tool == INSPECT for name in _INSPECT_LISTINGS}
    for path, tool in tools.items():
        if tool in (EVALSCOPE, OPENCOMPASS) and (run := _run_folder(path, "predictions")):
            companions |= {Path(run, name) for name in _OF_A_RUN}

    def is_companion(path: Path) -> bool:
        if path.parent in lm_eval_folders and path not in tools:
            return path.suffix == ".json" and (path.stem == "results" or bool(_DATED.fullmatch(path.name)))
        return not companions.isdisjoint((path, *path.parents))

    return [path for path in paths if not is_companion(path)]


def _run_folder(path: PurePath, *kinds: str) -> PurePath | None:
    """RUN, of RUN/predictions/MODEL/DATASET.json. A model's name may hold a slash."""
    return next((folder.parent for folder in path.parents[1:3] if folder.name in kinds), None)


def model_folder(name: str, tool: str) -> str | None:
    """For the logs that do not name their model."""
    path = PurePosixPath(name)
    if tool == LM_EVAL:
        return path.parent.name if _DATED.fullmatch(path.name) else None
    return path.parent.name if _run_folder(path, "predictions", "reviews", "results") else None


def run_name(name: str, tool: str) -> str | None:
    path = PurePosixPath(name)
    if tool == LM_EVAL:
        return dated[1] if (dated := _DATED.fullmatch(path.name)) else None
    run = _run_folder(path, "predictions", "reviews", "results")
    return run.as_posix() if run else None


def whole_of(name: str, names: Collection[str]) -> str:
    """OpenCompass splits a dataset into exam_0.json, exam_1.json and so on. The first stands for them all."""
    split = _SPLIT.fullmatch(name)
    if split and all(f"{split[1]}_{earlier}.json" in names for earlier in range(int(split[2]))):
        return f"{split[1]}_0.json"
    return name
