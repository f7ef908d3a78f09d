"""Read exactly the bytes that were hashed, although their owner may save the file at any moment."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from tcmqa.core.storage.files import TEMPORARY, has_hash, sweep_temporary
from tcmqa.errors import TcmqaError


@contextmanager
def snapshot(file: Path, sha256: str, name: str, scratch: Path) -> Iterator[Path]:
    """Yield a private copy that has this hash. The error is no `InputError`, which would be cached under the hash."""
    scratch.mkdir(parents=True, exist_ok=True)
    sweep_temporary(scratch)
    with tempfile.TemporaryDirectory(prefix=TEMPORARY, dir=scratch) as folder:
        copy = Path(folder) / f"copy{file.suffix}"
        with suppress(FileNotFoundError):
            shutil.copyfile(file, copy)
        if not has_hash(copy, sha256):
            raise TcmqaError(f"{name} was changed during the run, and nothing was made from it; run again")
        yield copy
