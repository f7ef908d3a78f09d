"""The files that `training_data` names, as far as can be told without reading them."""

import glob
import os
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from tcmqa.core.project import Project
from tcmqa.core.stage import Observed
from tcmqa.core.storage.files import digest, visible_files

OUTSIDE = "…/"
# What stands beside the data in a data set's folder. Any other file is read, or named as unreadable.
_COMPANIONS = ("readme", "license", "licence", "dataset_info.json", "dataset_infos.json", "dataset_dict.json")


@dataclass(frozen=True)
class NamedFile:
    model: str
    name: str  # as published
    location: str  # from the project's folder, or absolute
    stamp: str | None  # None if there is no such file


def stamp_of(path: Path) -> str | None:
    """Changes when the file does. No program can set ctime back, as `cp -p` and `rsync` do with mtime."""
    with suppress(OSError, ValueError):
        status = path.stat()
        if path.is_file():
            return digest(status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino)
    return None


def files_named(root: Path, pattern: str) -> list[Path]:
    """The files of a path, folder or glob; or else the pattern itself, so that it can be named as missing."""
    named = Path(os.path.normpath(root / os.path.expanduser(pattern)))  # noqa: PTH111, which raises for ~nobody
    matched = [named]
    if not os.path.lexists(named):
        globbed = glob.glob(os.path.expanduser(pattern), root_dir=root, recursive=True)  # noqa: PTH111, PTH207
        matched = [Path(os.path.normpath(root / path)) for path in sorted(globbed)]
    found = [file for path in matched for file in (_data_in(path) if os.path.isdir(path) else [path])]  # noqa: PTH112
    return list(dict.fromkeys(found)) or [named]


def _data_in(folder: Path) -> list[Path]:
    files = [path for path in visible_files(folder) if not path.name.lower().startswith(_COMPANIONS)]
    # A walk passes over a folder that it may not list, whose files would then count as free of items.
    closed: list[OSError] = []
    for _, folders, _ in os.walk(folder, onerror=closed.append):
        folders[:] = [name for name in folders if not name.startswith(".")]
    return files + [Path(error.filename) for error in closed]


def published_names(root: Path, paths: Iterable[Path]) -> dict[Path, str]:
    """Of a file outside the project only its name is given, numbered where several have the same."""
    names = {}
    taken: Counter[str] = Counter()
    for path in sorted(set(paths)):
        if path.is_relative_to(root):
            name = path.relative_to(root).as_posix()
        else:
            taken[path.name] += 1
            name = OUTSIDE + (f"{taken[path.name]}/" if taken[path.name] > 1 else "") + path.name
        names[path] = name.encode(errors="replace").decode()
    return names


@Observed
def training_data(project: Project) -> list[NamedFile]:
    root, models = project.root, project.config.models
    patterns = {key: models[key].training_patterns for key in project.config.scored_models}
    matched = {pattern: files_named(root, pattern) for pattern in set().union(*patterns.values())}
    names = published_names(root, (path for paths in matched.values() for path in paths))
    stamps = {path: stamp_of(path) for path in names}
    return [
        NamedFile(key, names[path], str(path.relative_to(root) if path.is_relative_to(root) else path), stamps[path])
        for key, own in patterns.items()
        for path in sorted({path for pattern in own for path in matched[pattern]})
    ]
