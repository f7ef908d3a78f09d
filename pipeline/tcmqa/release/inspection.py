"""What became of one document, page by page."""

import shutil
import tempfile
from pathlib import Path
from typing import Any

import pyarrow.compute as pc

from tcmqa.core.config import CONFIG_NAME
from tcmqa.core.project import Project
from tcmqa.core.storage.photo_folders import photos_in
from tcmqa.corpus.schema_filter import valid_items
from tcmqa.corpus.valid_record import ValidRecord
from tcmqa.errors import UsageError
from tcmqa.extraction.extracted_records import extracted_records
from tcmqa.readers.documents.catalogue import catalogue, documents
from tcmqa.readers.documents.key_pairs import pair_by_name
from tcmqa_schemas.corpus import DocumentOutcome, Leftover, Rejection

_SHOWN = """
    document_id page line number question options answer explanation difficulty extractor ocr warnings doubts remedy
"""


def inspect_file(root: Path, file: Path, options: int | None = None) -> dict[str, Any]:
    """A source of the project, under its settings; or any other file, with the keys beside it."""
    if (root / CONFIG_NAME).exists() and options is None:
        project = Project(root)
        for document in catalogue(project, documents(project)):
            parts = (document, *document.photos)  # a folder is listed before its photos
            if any(part.path == file.as_posix() or part.file.resolve() == file.resolve() for part in parts):
                return _inspect(project, document.path)
    file = file if file.exists() else root / "sources" / file
    if not file.is_file() and not photos_in(file):
        raise UsageError(f"{file.name} is no file or folder of photos, here or under sources/")
    file = file.resolve() if file.is_dir() else file
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "sources").mkdir()
        (Path(folder) / CONFIG_NAME).write_text(f'[sources."*"]\noptions = {options}\n' if options else "")
        beside = list(file.parent.iterdir())
        folders = {path.name for path in beside if path.is_dir()}
        keys = pair_by_name([path.name for path in beside], [file.name], folders)[file.name]
        for name in (file.name, *keys):
            _copy_source(file.parent / name, Path(folder) / "sources" / name)
        return _inspect(Project(folder), file.name)


def _copy_source(source: Path, target: Path) -> None:
    if not source.is_dir():
        shutil.copyfile(source, target)
        return
    target.mkdir()
    for photo in photos_in(source):
        shutil.copyfile(photo, target / photo.name)


def _inspect(project: Project, path: str) -> dict[str, Any]:
    extracted, judged = extracted_records(project), valid_items(project)
    document = next(row for row in extracted.table(DocumentOutcome).to_pylist() if row["path"] == path)
    valid = judged.table(ValidRecord, *_SHOWN.split())
    is_doubted = pc.greater(pc.list_value_length(valid["doubts"]), 0)
    tables = {
        "taken": valid.filter(pc.invert(is_doubted)),
        "held": valid.filter(is_doubted),
        "rejected": judged.table(Rejection),
        "left over": judged.table(Leftover),
    }
    entries = [
        {"outcome": outcome} | row
        for outcome, table in tables.items()
        for row in table.filter(pc.field("document_id") == document["document_id"])
        .drop_columns(["document_id"])
        .to_pylist()
    ]
    return {"document": document, "entries": sorted(entries, key=lambda entry: (entry["page"], entry["line"]))}
