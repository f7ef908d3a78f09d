"""Open a training file: unpack it, and tell its encoding and layout from its start."""

import codecs
import gzip
import io
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, cast

from tcmqa.core.text import encodings
from tcmqa.errors import InputError
from tcmqa.readers.tabular.delimited import evenest_separator

JSON_LINES, JSON, PARQUET, DELIMITED, TEXT = "JSON Lines", "JSON", "Parquet", "CSV", "text"
_HEAD_BYTES = 256 * 1024
_OTHER_KINDS = {
    b"PK\x03\x04": "a zip archive or an Office file",
    b"\x28\xb5\x2f\xfd": "packed with Zstandard",
    b"\xfd7zXZ": "packed with xz",
    b"BZh91AY": "packed with bzip2",
    b"7z\xbc\xaf": "a 7z archive",
    b"Rar!": "a RAR archive",
    b"%PDF": "a PDF",
    b"{\\rtf": "an RTF document",
    b"ARROW1": "an Arrow file",
    b"\xff\xff\xff\xff": "an Arrow file",
    b"\x1f\x8b": "gzipped twice",
}
_POINTERS = (b"version https://git-lfs", b"/annex/objects/")
# With the byte order spelled out, the mark stays in the text, and is written back as it was.
_MARKS = {
    codecs.BOM_UTF32_LE: "utf_32_le",
    codecs.BOM_UTF32_BE: "utf_32_be",
    codecs.BOM_UTF16_LE: "utf_16_le",
    codecs.BOM_UTF16_BE: "utf_16_be",
    codecs.BOM_UTF8: "utf_8",
}
_STARTS_AS_JSON = re.compile(r'\s*(?:\[\s*)*\{\s*"')
_OPENS_ON_SEVERAL_LINES = re.compile(r"\s*(?:\[|\{\s*[\r\n])")


@dataclass(frozen=True)
class Stream:
    layout: str
    raw: IO[bytes]  # as it is on the disk, for progress
    data: IO[bytes]  # unpacked
    encoding: str = "utf_8"
    separator: str = ","

    @property
    def is_gzipped(self) -> bool:
        return self.raw is not self.data

    def as_text(self, data: IO[bytes]) -> io.TextIOWrapper:
        """For this file or its copy. Line endings and undecodable bytes pass through unchanged."""
        errors = "surrogatepass" if self.encoding.startswith(("utf_16", "utf_32")) else "surrogateescape"
        return io.TextIOWrapper(cast(Any, data), self.encoding, errors, newline="")


@contextmanager
def opened(path: Path) -> Iterator[Stream]:
    with path.open("rb") as raw:
        data = cast(IO[bytes], gzip.GzipFile(fileobj=raw)) if raw.peek(2).startswith(b"\x1f\x8b") else raw
        head = _head_of(data)
        suffix = Path(path.name.lower().removesuffix(".gz").removesuffix(".gzip")).suffix
        _refuse_other_kinds(head)
        if head.startswith(b"PAR1") or (suffix == ".parquet" and head):
            yield Stream(PARQUET, raw, data)
            return
        encoding = _encoding_of(head)
        start = head.decode(encoding, "ignore").lstrip("\ufeff")
        layout = _layout_of(start, suffix)
        separator = "\t" if suffix == ".tsv" else evenest_separator(start) if layout == DELIMITED else ","
        yield Stream(layout, raw, data, encoding, separator)


def _head_of(data: IO[bytes]) -> bytes:
    head = b""
    with suppress(EOFError):  # gzip that is cut off is read as far as it goes, and fails there
        while more := cast(io.BufferedIOBase, data).read1(_HEAD_BYTES - len(head)):
            head += more
    data.seek(0)
    return head


def _refuse_other_kinds(head: bytes) -> None:
    if head.startswith(_POINTERS):
        raise InputError("it is a pointer of Git LFS or git-annex, not the data; fetch the file itself")
    kind = next((kind for magic, kind in _OTHER_KINDS.items() if head.startswith(magic)), None)
    if kind := kind or ("a tar archive" if head[257:262] == b"ustar" else None):
        raise InputError(f"it is {kind}; unpack or save it as JSON Lines, JSON, Parquet, CSV or text")


def _encoding_of(head: bytes) -> str:
    if marked := next((name for mark, name in _MARKS.items() if head.startswith(mark)), None):
        return marked
    # A few damaged bytes, or a head that ends inside a character, must not put the whole file in doubt.
    valid, used = codecs.utf_8_decode(head, "ignore", False)
    lost, wide = used - len(valid.encode()), len(valid.encode()) - len(valid)
    if b"\0" not in head and lost <= wide / 20:
        return "utf_8"
    for cut in range(4):
        with suppress(InputError):
            return encodings.detect(head[: len(head) - cut])
    raise InputError("it is not text in UTF-8, UTF-16, GB18030 or Big5; save it as UTF-8")


def _layout_of(start: str, suffix: str) -> str:
    """By content before suffix, since JSON Lines are often named .json or .txt."""
    if suffix in (".csv", ".tsv"):
        return DELIMITED
    is_named_lines = suffix in (".jsonl", ".ndjson")
    if not is_named_lines and suffix != ".json" and not _STARTS_AS_JSON.match(start):
        return TEXT
    first, *more = re.split(r"[\r\n]+", start.strip(), maxsplit=1)
    if is_named_lines and not _OPENS_ON_SEVERAL_LINES.match(start):
        return JSON_LINES
    try:
        json.loads(first, strict=False)
    except (ValueError, RecursionError):
        return JSON
    return JSON_LINES if more else JSON
