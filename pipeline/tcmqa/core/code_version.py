"""Hashes of the code, so that nothing is reused which other code derived. SQL, templates and plug-ins are code."""

from functools import cache
from importlib import import_module
from importlib.metadata import entry_points, version
from importlib.util import find_spec
from pathlib import Path

from tcmqa.core.storage.files import digest, file_hash, visible_files

VERSION = version("tcmqa")


def _files_of(package: str) -> list[Path]:
    """Found without importing it. A plug-in may be a single module."""
    spec = find_spec(package)
    if not spec:
        return []
    if not spec.submodule_search_locations:
        return [Path(str(spec.origin))]
    return [file for folder in spec.submodule_search_locations for file in visible_files(Path(folder))]


def _hash_of(files: list[Path]) -> str:
    return digest([(file.name, file_hash(file)) for file in files if file.is_file() and ".pyc" not in file.suffixes])


@cache
def plug_ins_hash() -> str:
    """Of each format's whole package, and of all else that was installed with it."""
    described = []
    for entry in sorted(entry_points(group="tcmqa.formats")):
        listed = entry.dist.files if entry.dist else None
        installed = [Path(str(file.locate())) for file in listed or ()]
        files = _hash_of(_files_of(entry.module.partition(".")[0]) + installed)
        described.append((entry.name, entry.value, entry.dist and entry.dist.version, files))
    return digest(described)


@cache
def code_hash(*folders: str) -> str:
    """Of these folders of the library, or else of everything. A process keeps the hash of the code that it loaded."""
    if folders:
        library = Path(str(import_module("tcmqa").__file__)).parent
        assert all((library / folder).is_dir() for folder in folders), folders
        return _hash_of([file for folder in folders for file in visible_files(library / folder)])
    return digest(VERSION, _hash_of(_files_of("tcmqa") + _files_of("tcmqa_schemas")), plug_ins_hash())


def look_at_code_again() -> None:
    """For a process that outlives upgrades, and builds nothing itself."""
    plug_ins_hash.cache_clear()
    code_hash.cache_clear()
