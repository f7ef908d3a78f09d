"""A release's source files, each read once, and only while it is the file that the release was made from."""

import threading
from collections.abc import Callable, Hashable
from pathlib import Path, PurePath
from typing import Any, TypeVar, cast

from tcmqa.core.config.settings import Config, SourceSpec, settings_of
from tcmqa.core.storage.photo_folders import is_photo, photos_in, source_has_hash
from tcmqa.errors import UsageError
from tcmqa.release.results import ResultRow, Results

T = TypeVar("T")


class Recent:
    """The last few things that were made. Threads that want the same one make it once."""

    def __init__(self, size: int) -> None:
        self._size, self._lock = size, threading.Lock()
        self._made: dict[Hashable, Any] = {}

    def get(self, key: Hashable, make: Callable[[], T]) -> T:
        with self._lock:
            self._made[key] = self._made.pop(key) if key in self._made else make()
            if len(self._made) > self._size:
                del self._made[next(iter(self._made))]
            return cast("T", self._made[key])


class SourceFile:
    def __init__(self, document: ResultRow, file: Path, spec: SourceSpec, unread: set[str]) -> None:
        self.document_id: str = document["document_id"]
        self.path: str = document["path"]
        self.file, self.spec = file, spec
        self._sha256, self._unread = document["sha256"], unread

    @property
    def is_picture(self) -> bool:
        return (
            self.file.suffix.lower() == ".pdf"
            or is_photo(self.file)
            or not PurePath(self.path).suffix
            or self.file.is_dir()
        )

    @property
    def page_files(self) -> list[Path]:
        """The file, or those photos of its folder that were read."""
        if not self.file.is_dir():
            return [self.file]
        return [photo for photo in photos_in(self.file) if f"{self.path}/{photo.name}" not in self._unread]

    def check_unchanged(self) -> None:
        """Cheap, since a file is hashed again only after it was written to."""
        try:
            is_unchanged = source_has_hash(self.file, self._sha256)
        except OSError:
            is_unchanged = False
        if not is_unchanged:
            raise UsageError(f"{self.path} is missing, or has changed since this release")

    def read(self, reader: Callable[["SourceFile"], T]) -> T:
        """Its owner may save it at any moment, so it is checked afterwards too."""
        self.check_unchanged()
        try:
            return reader(self)
        finally:
            self.check_unchanged()


class SourceFiles:
    def __init__(self, results: Results) -> None:
        self._results = results
        # A duplicate shares its id with the file that was read.
        documents = results.rows("FROM documents ORDER BY status NOT IN ('duplicate', 'skipped', 'page'), path DESC")
        self._documents = {document["document_id"]: document for document in documents}
        self._unread = {document["path"] for document in documents if document["status"] == "skipped"}
        self._specs = Config(sources=results.settings["sources"]).sources
        self._found: dict[str, SourceFile] = {}

    def __getitem__(self, document_id: str) -> SourceFile:
        if document_id not in self._documents:
            raise UsageError("there is no such document in this release")
        if document_id not in self._found:
            document = self._documents[document_id]
            spec = settings_of(document["path"], self._specs)
            self._found[document_id] = SourceFile(document, self._results.source_file(document), spec, self._unread)
        return self._found[document_id]
