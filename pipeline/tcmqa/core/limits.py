"""Sizes past which input is refused. docs/limits.md lists them for users."""

from pathlib import Path
from zipfile import BadZipFile, ZipFile

from tcmqa.errors import InputError

MB = 1024 * 1024

DOCUMENT_BYTES = 1024 * MB
TEXT_BYTES = 64 * MB
TABLE_BYTES = 4096 * MB
JSON_BYTES = 512 * MB
EXPANDED_BYTES = 1024 * MB
PAGES = 5000
PICTURE_PIXELS = 200_000_000
STRIP_PIXELS = 4000
LINE_CHARACTERS = 20_000
FIELD_CHARACTERS = 1_000_000
TRAINING_RECORD_CHARACTERS = 100_000_000
NESTING = 32
MARKUP_NESTING = 200
SHEET_CELLS = 20_000_000
CONVERSION_SECONDS = 120
REQUEST_BYTES = 16 * 1024
VIEWER_REQUEST_BYTES = 256 * 1024  # enough for the longest item, as it is edited


def check_size(path: Path, limit: int) -> None:
    size = path.stat().st_size
    if size == 0:
        raise InputError("the file is empty")
    if size > limit:
        raise InputError(f"the file has {size // MB} MB, over the limit of {limit // MB} MB; split it")


def check_archive(path: Path) -> None:
    """Refuse a .docx or .xlsx that is no zip archive, or that unpacks to an absurd size."""
    try:
        with ZipFile(path) as archive:
            expanded = sum(member.file_size for member in archive.infolist())
    except BadZipFile:
        raise InputError(f"not a {path.suffix} file: it is damaged, password-protected or misnamed") from None
    if expanded > EXPANDED_BYTES:
        raise InputError(f"it unpacks to {expanded // MB} MB, over the limit of {EXPANDED_BYTES // MB} MB")
