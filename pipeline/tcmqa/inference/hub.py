"""What the Hugging Face hub, or a local folder, says about a model."""

import json
import math
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tcmqa.core.storage.files import digest, file_hash, visible_files
from tcmqa.errors import ModelError

_TIMEOUT_SECONDS = 30
_SIZE_IN_NAME = re.compile(r"[-_](?:\d+x)?E?(\d+(?:\.\d+)?)([BM])(?![a-z])", re.IGNORECASE)
_MODEL_FILES = (".json", ".safetensors", ".bin", ".model", ".txt", ".jinja", ".py", ".tiktoken")


@dataclass(frozen=True)
class ModelFacts:
    revision: str
    parameters: float | None  # billions


def family_of(name: str) -> str:
    """Qwen/Qwen2.5-7B-Instruct is Qwen2.5; allenai/OLMo-2-0425-1B-Instruct is OLMo2."""
    base = name.rstrip("/").rpartition("/")[2]
    match = re.match(r"([A-Za-z]+)(?:[-_]?(\d(?:\.\d)?)(?![\d.]*[BbMm](?![a-z]))(?!\d))?", base)
    return match[1][0].upper() + match[1][1:] + (match[2] or "") if match else base


def size_in_name(name: str) -> float | None:
    match = _SIZE_IN_NAME.search(name)
    return float(match[1]) / (1000 if match[2] in "Mm" else 1) if match else None


def parameters_of(info: Any) -> float | None:
    return round(info.safetensors.total / 1e9, 3) if info.safetensors else size_in_name(info.id)


def hub_facts(name: str, revision: str | None) -> ModelFacts:
    import huggingface_hub

    try:
        info = huggingface_hub.HfApi().model_info(name, revision=revision, timeout=_TIMEOUT_SECONDS)
        return ModelFacts(str(info.sha), parameters_of(info))
    except Exception as error:  # the client's errors depend on its HTTP library
        with suppress(ValueError):
            cached = huggingface_hub.try_to_load_from_cache(name, "config.json", revision=revision)
            if isinstance(cached, str):
                snapshot = Path(cached).parent
                return ModelFacts(snapshot.name, _count_parameters(snapshot) or size_in_name(name))
        cause = (str(error).strip().splitlines() or [type(error).__name__])[0]
        raise ModelError(f'"{name}" is not a local folder, and the hub did not give it: {cause}') from None


def model_files(folder: Path) -> list[Path]:
    return [path for path in visible_files(folder) if path.parent == folder and path.suffix in _MODEL_FILES]


def folder_facts(folder: Path) -> ModelFacts:
    if not (folder / "config.json").is_file():
        raise ModelError(f"{folder} has no config.json, so it is not a model folder")
    revision = digest([(path.name, file_hash(path)) for path in model_files(folder)])
    return ModelFacts(f"files-{revision}", _count_parameters(folder) or size_in_name(folder.name))


def _count_parameters(folder: Path) -> float | None:
    total = 0
    for path in folder.glob("*.safetensors"):
        with path.open("rb") as file, suppress(ValueError, KeyError):
            header = json.loads(file.read(min(int.from_bytes(file.read(8), "little"), 1 << 26)))
            total += sum(math.prod(tensor["shape"]) for name, tensor in header.items() if name != "__metadata__")
    return float(f"{total / 1e9:.4g}") or None
