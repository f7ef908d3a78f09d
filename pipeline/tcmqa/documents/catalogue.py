"""List a project's source files and decide what each one is."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from tcmqa.config import SourceSpec
from tcmqa.config.settings import matches
from tcmqa.documents.hub_datasets import fetch_dataset
from tcmqa.documents.pairing import pair_by_name
from tcmqa.errors import InputError, UsageError
from tcmqa.progress import notice
from tcmqa.project import Project, step
from tcmqa.storage.files import digest, file_hash, visible_files
from tcmqa.tabular import TABLE_SUFFIXES

PAGED_SUFFIXES = (".pdf", ".docx", ".txt", ".md", ".markdown")
EXPORT_MARKER = "tcmqa-export.json"
_ABOUT_THE_FOLDER = re.compile(
    r"LICEN[CS]E.*|(?i:readme.*|(?:licen[cs]e|notice|note|dataset_infos?)(?:\.\w+)?)|tcmqa\.toml"
)
_SAVE_AS = {".doc": ".docx", ".wps": ".docx", ".rtf": ".docx", ".xls": ".xlsx", ".png": ".pdf", ".jpg": ".pdf"}


@dataclass
class Document:
    path: str  # as users name it: relative to sources/
    file: Path
    sha256: str
    spec: SourceSpec
    document_id: str = ""
    status: str = "ok"  # or skipped, duplicate, failed
    reason: str | None = None
    keys: list["Document"] = field(default_factory=list)
    key_for: str | None = None
    is_configured_key: bool = False

    @property
    def is_table(self) -> bool:
        return self.file.suffix.lower() in TABLE_SUFFIXES


@step
def catalogue(project: Project) -> list[Document]:
    files = {file.relative_to(project.sources).as_posix(): file for file in visible_files(project.sources)}
    failed = []
    for name, spec in project.config.sources.items():
        try:
            files |= fetch_dataset(project, name, spec) if spec.dataset else {}
        except InputError as error:
            failed.append(Document(name, project.sources / name, "", spec, digest(name), "failed", str(error)))
        if not spec.dataset and not any(matches(name, path) for path in files):
            notice(f'[sources."{name}"] matches no file under sources/')
    exports = [path.removesuffix(EXPORT_MARKER) for path in files if path.endswith(EXPORT_MARKER)]
    documents = {path: _describe(project, path, file, exports) for path, file in sorted(files.items())}
    _pair_keys(documents)
    _identify(list(documents.values()))
    return [*documents.values(), *failed]


def _describe(project: Project, path: str, file: Path, exports: list[str]) -> Document:
    shown = path.encode(errors="replace").decode()  # a name in another encoding cannot be stored as it is
    document = Document(shown, file, "", project.config.source(path))
    suffix = file.suffix.lower()
    try:
        if not file.is_file():
            raise OSError("it is not a regular file")
        document.sha256 = file_hash(file)
    except OSError as error:
        document.status, document.reason = "failed", f"it cannot be opened: {error.strerror or error}"
        return document
    if document.spec.skip:
        document.status, document.reason = "skipped", "skip = true in the config"
    elif any(path.startswith(export) and not path.startswith(f"{export}sources/") for export in exports):
        document.status, document.reason = "skipped", "a part of an export that holds no items"
    elif _ABOUT_THE_FOLDER.fullmatch(file.name) and suffix not in (".pdf", ".docx"):
        document.status, document.reason = "skipped", "its name says that it describes the folder"
    elif suffix not in PAGED_SUFFIXES + TABLE_SUFFIXES:
        advice = f"save it as {_SAVE_AS[suffix]}" if suffix in _SAVE_AS else "use PDF, .docx, .txt, .md or a bank"
        document.status, document.reason = "failed", f"{suffix or 'this kind of file'} is not read; {advice}"
    return document


def _pair_keys(documents: dict[str, Document]) -> None:
    readable = [path for path, document in documents.items() if document.status == "ok"]
    by_name = pair_by_name(readable, [path for path in readable if not documents[path].is_table])
    configured = {
        path: [_find_key(path, key, documents) for key in keys]
        for path in readable
        if (keys := documents[path].spec.keys) is not None
    }
    for path, key_paths in (by_name | configured).items():
        for key in (documents[key_path] for key_path in key_paths if key_path != path):
            documents[path].keys.append(key)
            key.key_for = path
            key.is_configured_key |= path in configured


def _find_key(paper: str, key: str, documents: dict[str, Document]) -> str:
    beside = f"{paper.rpartition('/')[0]}/{key}"
    for path in (beside, key, key.removeprefix("sources/")):
        if path in documents:
            return path
    raise UsageError(f'tcmqa.toml: the key "{key}" of "{paper}" is not a file under sources/')


def _identify(documents: list[Document]) -> None:
    """A file present twice is read once, unless its settings or keys differ. Ids stay unique."""
    twins: dict[str, list[Document]] = {}
    for document in sorted(documents, key=lambda document: (document.status != "ok", not document.keys)):
        earlier = twins.setdefault(document.sha256, [])
        document.document_id = (document.sha256[:16] or digest("unreadable")) + (f"-{len(earlier)}" if earlier else "")
        for twin in earlier:
            same_keys = not document.keys or [k.sha256 for k in twin.keys] == [k.sha256 for k in document.keys]
            alike = twin.spec == document.spec and twin.file.suffix == document.file.suffix and same_keys
            if alike and twin.status == document.status == "ok" and not document.key_for:
                document.status, document.reason = "duplicate", f"the same content as {twin.path}"
        earlier.append(document)
