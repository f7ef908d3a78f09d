"""What in a folder of training data is read. Only what is known to be no data is skipped, and with a reason."""

import os
from fnmatch import fnmatchcase
from pathlib import Path

Listing = dict[Path, str | None]  # with why each is skipped, if it is

_DESCRIPTIONS = {
    *(stem + suffix for stem in ("readme", "license", "licence") for suffix in ("", ".md", ".rst", ".txt")),
    *("dataset_info.json", "dataset_infos.json", "dataset_dict.json"),
}
_TOOLS_FILES = (
    *(".git", ".gitattributes", ".gitignore", ".gitkeep", ".gitmodules", ".ds_store", "thumbs.db", "desktop.ini"),
    *("._*", ".*.crc", ".*.swp", ".~lock.*", "~$*.doc*", "~$*.xls*"),
)
_TOOLS_FOLDERS = (".git", ".hg", ".svn", ".dvc", ".idea", ".vscode", "__MACOSX", ".cache/huggingface/download")
_DESCRIBES = "its name says that it describes the data; if it holds data, name the file itself"
_OF_A_TOOL = "its name says that a tool keeps it for itself; if it holds data, name it"


def listing_of(folder: Path) -> Listing:
    """Files at any depth, hidden ones too. A skipped folder stands for all that it holds."""
    listing: Listing = {}
    walked: set[Path] = set()
    closed: list[OSError] = []
    for parent, folders, names in os.walk(folder, onerror=closed.append, followlinks=True):
        if (real := Path(parent).resolve()) in walked:  # a link to what is listed already
            folders.clear()
            continue
        walked.add(real)
        skipped = [name for name in folders if any(map(Path(parent, name).match, _TOOLS_FOLDERS))]
        folders[:] = sorted(set(folders) - set(skipped))
        listing |= {Path(parent, name): _OF_A_TOOL for name in skipped}
        listing |= {Path(parent, name): _why_skipped(name.lower()) for name in names}
    # A walk passes over a folder that it may not list, whose files would then count as free of items.
    listing |= {Path(error.filename): None for error in closed}
    return {path: listing[path] for path in sorted(listing)}


def _why_skipped(name: str) -> str | None:
    if name in _DESCRIPTIONS:
        return _DESCRIBES
    return _OF_A_TOOL if any(fnmatchcase(name, pattern) for pattern in _TOOLS_FILES) else None
