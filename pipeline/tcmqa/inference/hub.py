"""What the Hugging Face hub, or a local folder, says about a model."""

import json
import math
import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tcmqa.core.project import Folders
from tcmqa.core.storage.files import digest, file_hash, visible_files
from tcmqa.errors import ModelError
from tcmqa.inference.model_names import is_absolute, shown_name, size_in_name

ADAPTER_CONFIG = "adapter_config.json"
_TIMEOUT_SECONDS = 30
_MODEL_FILES = (".json", ".safetensors", ".bin", ".model", ".txt", ".jinja", ".py", ".tiktoken")


@dataclass(frozen=True)
class ModelFacts:
    revision: str
    parameters: float | None  # billions
    is_adapter: bool = False


def local_folder(project: Folders, name: str) -> Path | None:
    folder = project.root / Path(name).expanduser()
    return folder if folder.is_dir() else None


def parameters_of(info: Any) -> float | None:
    return round(info.safetensors.total / 1e9, 3) if info.safetensors else size_in_name(info.id)


def hub_facts(name: str, revision: str | None) -> ModelFacts:
    import huggingface_hub

    if is_absolute(name) or name.startswith((".", "~")) or name.count("/") > 1:
        raise ModelError(f'"{shown_name(name)}" is not a local folder, and is no name on the hub either')
    try:
        info = huggingface_hub.HfApi().model_info(name, revision=revision, timeout=_TIMEOUT_SECONDS)
        is_adapter = any(file.rfilename == ADAPTER_CONFIG for file in info.siblings or ())
        return ModelFacts(str(info.sha), parameters_of(info), is_adapter)
    except Exception as error:  # the client's errors depend on its HTTP library
        if cached := _cached_facts(name, revision):
            return cached
        raise ModelError(f'"{name}" is not a local folder, and the hub did not give it: {hub_fault(error)}') from None


def _cached_facts(name: str, revision: str | None) -> ModelFacts | None:
    import huggingface_hub

    for config in (ADAPTER_CONFIG, "config.json"):
        with suppress(ValueError):
            cached = huggingface_hub.try_to_load_from_cache(name, config, revision=revision)
            if isinstance(cached, str):
                snapshot = Path(cached).parent
                return ModelFacts(snapshot.name, parameters_in(snapshot, name), config == ADAPTER_CONFIG)
    return None


def hub_fault(error: Exception) -> str:
    """The cause, with advice where the hub was not reached."""
    cause = (str(error).strip().splitlines() or [type(error).__name__])[0].rstrip(".")
    status = getattr(getattr(error, "response", None), "status_code", None)
    if isinstance(error, ValueError) or (status and status < 500):
        return cause
    download = "download the model, as from ModelScope, and name its folder"
    if os.environ.get("HF_ENDPOINT"):
        return f"{cause}. Check the mirror that HF_ENDPOINT names, or {download}"
    return f"{cause}. Where the hub cannot be reached, set HF_ENDPOINT to a mirror, or {download}"


def model_files(folder: Path) -> list[Path]:
    return [path for path in visible_files(folder) if path.parent == folder and path.suffix in _MODEL_FILES]


def require_model_folder(folder: Path) -> None:
    if not (folder / "config.json").is_file():
        raise ModelError(f"{folder.name} has no config.json, so it is not a model folder")


def folder_facts(folder: Path) -> ModelFacts:
    is_adapter = (folder / ADAPTER_CONFIG).is_file()
    if not is_adapter:
        require_model_folder(folder)
    revision = digest([(path.name, file_hash(path)) for path in model_files(folder)])
    return ModelFacts(f"files-{revision}", parameters_in(folder, str(folder)), is_adapter)


def parameters_in(folder: Path, name: str) -> float | None:
    total = 0
    for path in folder.glob("*.safetensors"):
        with path.open("rb") as file, suppress(ValueError, KeyError):
            header = json.loads(file.read(min(int.from_bytes(file.read(8), "little"), 1 << 26)))
            total += sum(math.prod(tensor["shape"]) for key, tensor in header.items() if key != "__metadata__")
    return float(f"{total / 1e9:.4g}") or size_in_name(name)
