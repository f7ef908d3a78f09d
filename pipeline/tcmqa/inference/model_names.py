"""What a model's name says: its family, its size, and whether another name means the same model."""

import re
from pathlib import PurePath, PureWindowsPath

_SIZE = re.compile(r"[-_](?:\d+x)?E?(\d+(?:\.\d+)?)([BM])(?![a-z])", re.IGNORECASE)
# In a download cache: models--Qwen--Qwen2.5-7B/snapshots/COMMIT
_SNAPSHOT = re.compile(r"--([^/]+?)/snapshots/[^/]+$")
# The same weights in another precision, as QLoRA is trained on: -unsloth-bnb-4bit, -GPTQ-Int4, -AWQ
_PRECISION = re.compile(r"(?:[-_](?:unsloth|bnb|gptq|awq|hf|int[48]|[48]bits?|fp8|[bf][fp]16))+$")


def own_name(name: str) -> str:
    """Without publisher or path. ModelScope writes a dot as ___ in the name of a folder."""
    path = name.replace("\\", "/").rstrip("/")
    if snapshot := _SNAPSHOT.search(path):
        path = snapshot[1].rpartition("--")[2]
    return path.rpartition("/")[2].replace("___", ".")


def is_absolute(name: str) -> bool:
    """On any system, since an adapter may have been trained on another."""
    return PurePath(name).is_absolute() or PureWindowsPath(name).is_absolute()


def shown_name(name: str) -> str:
    """For releases and for the reasons in them, which hold no absolute path."""
    return PureWindowsPath(name).name if is_absolute(name) else name


def family_of(name: str) -> str:
    """Qwen/Qwen2.5-7B-Instruct is Qwen2.5; allenai/OLMo-2-0425-1B-Instruct is OLMo2."""
    base = own_name(name)
    match = re.match(r"([A-Za-z]+)(?:[-_]?(\d(?:\.\d)?)(?![\d.]*[BbMm](?![a-z]))(?!\d))?", base)
    return match[1][0].upper() + match[1][1:] + (match[2] or "") if match else base


def size_in_name(name: str) -> float | None:
    match = _SIZE.search(own_name(name))
    return float(match[1]) / (1000 if match[2] in "Mm" else 1) if match else None


def comparable_name(name: str) -> str:
    """The same for a model's hub name, its folders and its quantised copies."""
    bare = _PRECISION.sub("", own_name(name).lower()).removeprefix("meta-")
    return re.sub(r"[\W_]+", "-", bare)
