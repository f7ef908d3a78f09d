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
from tcmqa.core.storage.files import digest
from tcmqa.evaluation.overlap.training_folders import Listing, listing_of

OUTSIDE = "…/"


@dataclass(frozen=True)
class NamedFile:
    model: str
    name: str  # as published
    location: str  # from the project's folder, or absolute
    stamp: str | None  # None if there is no such file, or it is skipped
    why_skipped: str | None = None


def stamp_of(path: Path) -> str | None:
    """Changes when the file does. No program can set ctime back, as `cp -p` and `rsync` do with mtime."""
    with suppress(OSError, ValueError):
        status = path.stat()
        if path.is_file():
            return digest(status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino)
    return None


def files_named(root: Path, pattern: str) -> Listing:
    """The files of a path, folder or glob; or else the pattern itself, so that it can be named as missing."""
    named = Path(os.path.normpath(root / os.path.expanduser(pattern)))  # noqa: PTH111, which raises for ~nobody
    matched = [named]
    if not os.path.lexists(named):
        globbed = glob.glob(os.path.expanduser(pattern), root_dir=root, recursive=True)  # noqa: PTH111, PTH207
        matched = [Path(os.path.normpath(root / path)) for path in sorted(globbed)]
    found = merged(listing_of(path) if os.path.isdir(path) else {path: None} for path in matched)  # noqa: PTH112
    return found if None in found.values() else {named: None} | found


def merged(listings: Iterable[Listing]) -> Listing:
    """A file is read if any of them reads it."""
    found: Listing = {}
    for listing in listings:
        for path, why_skipped in listing.items():
            found[path] = found.get(path, why_skipped) and why_skipped
    return found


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
    files = []
    for key, own in patterns.items():
        listing = merged(matched[pattern] for pattern in own)
        for path, why_skipped in sorted(listing.items()):
            location = str(path.relative_to(root) if path.is_relative_to(root) else path)
            files.append(NamedFile(key, names[path], location, None if why_skipped else stamps[path], why_skipped))
    return files
