"""A Hugging Face dataset as a source: its data files at a pinned commit, kept in the project."""

from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from tcmqa.core.config import SourceSpec
from tcmqa.core.project import Folders
from tcmqa.core.storage.files import digest, read_json, write_json
from tcmqa.errors import InputError
from tcmqa.readers.tabular import TABLE_SUFFIXES


def fetch_dataset(folders: Folders, name: str, spec: SourceSpec) -> dict[str, Path]:
    """Its files, by the path that users see: the source's name, then the path in the dataset."""
    folder = folders.root / "datasets" / digest(spec.dataset, spec.revision, spec.files)
    pin = read_json(folder / "pin.json")
    if not pin or not all((folder / "files" / file).is_file() for file in pin["files"]):
        pin = _download(folder / "files", spec, pin["revision"] if pin else spec.revision)
        write_json(folder / "pin.json", pin)
    return {f"{name}/{file}": folder / "files" / file for file in pin["files"]}


def _download(folder: Path, spec: SourceSpec, revision: str | None) -> dict[str, Any]:
    from huggingface_hub import HfApi

    name, api = str(spec.dataset), HfApi()
    try:
        info = api.dataset_info(name, revision=revision, timeout=30)
        listed = sorted(sibling.rfilename for sibling in info.siblings or [])
        files = [file for file in listed if file.endswith(TABLE_SUFFIXES) and fnmatchcase(file, spec.files)]
        for file in files:
            api.hf_hub_download(name, file, repo_type="dataset", revision=info.sha, local_dir=folder)
    except Exception as error:  # the client's errors depend on its HTTP library
        cause = (str(error).strip().splitlines() or [type(error).__name__])[0]
        raise InputError(f"the dataset {name} could not be fetched: {cause}") from None
    if not files:
        raise InputError(f'the dataset {name} has no data file that matches files = "{spec.files}"')
    return {"dataset": name, "revision": info.sha, "files": files}
