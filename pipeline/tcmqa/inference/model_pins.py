"""Decide once what a model entry leaves open (revision, engine, dtype), so that later runs need no hub."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from tcmqa.core.config import ModelSpec
from tcmqa.core.plugins import engine_kind
from tcmqa.core.progress import notice
from tcmqa.core.project import Folders
from tcmqa.core.storage.files import digest, read_json, stat_signature, write_json
from tcmqa.core.storage.last_release import rows_of_last_release
from tcmqa.core.worker import Worker
from tcmqa.inference.engines.interface import ModelHandle
from tcmqa.inference.hub import family_of, folder_facts, hub_facts, model_files, size_in_name

# Engine settings that decide where a model runs, not what it says.
_PLACEMENT = {"gpu_memory_utilization", "tensor_parallel_size", "pipeline_parallel_size", "device_map", "download_dir"}
_DECIDED = ("engine", "dtype", "revision", "parameters")


@dataclass(frozen=True)
class PinnedModel:
    key: str
    handle: ModelHandle
    family: str
    parameters: float | None

    @property
    def identity(self) -> dict[str, Any]:
        """All that could change a reply, besides the request. A revision covers tokenizer and chat template."""
        handle, spec = self.handle, self.handle.spec
        if handle.engine == "recorded":
            return {"engine": "recorded", "columns": spec.columns}
        return {
            "engine": handle.engine,
            "name": None if handle.is_local else handle.location,
            "revision": handle.revision,
            "dtype": handle.dtype,
            "server": digest(spec.base_url.rstrip("/")) if spec.base_url else None,
            "max_context": spec.max_context,
            "settings": digest({name: value for name, value in spec.settings.items() if name not in _PLACEMENT}),
        }


def local_folder(project: Folders, name: str) -> Path | None:
    folder = project.root / Path(name).expanduser()
    return folder if folder.is_dir() else None


def pinned_model(project: Folders, key: str, spec: ModelSpec) -> PinnedModel | None:
    """None if the entry has not been resolved since it last changed."""
    name = spec.name or key
    if spec.named_engine and not engine_kind(spec.named_engine).loads_weights:
        handle = ModelHandle(spec, spec.named_engine, name, spec.revision)
        return PinnedModel(key, handle, spec.family or family_of(name), spec.parameters or size_in_name(name))
    pin = read_json(pin_path(project, key)) or _recovered_pin(project, key, spec)
    if not pin or pin["entry"] != entry_of(project, spec):
        return None
    folder = local_folder(project, name)
    handle = ModelHandle(spec, pin["engine"], str(folder or name), pin["revision"], pin["dtype"], folder is not None)
    return PinnedModel(key, handle, spec.family or family_of(name), spec.parameters or pin["parameters"])


def pin_model(project: Folders, key: str, spec: ModelSpec) -> PinnedModel:
    if model := pinned_model(project, key, spec):
        return model
    assert spec.name
    folder = local_folder(project, spec.name)
    facts = folder_facts(folder) if folder else hub_facts(spec.name, spec.revision)
    on_gpu = spec.device != "cpu" and not (spec.engine and spec.dtype) and _has_gpu()
    engine = spec.engine or ("vllm" if on_gpu and find_spec("vllm") else "transformers")
    # On a CPU, float32 gives the same replies under any batching; bfloat16 does not.
    dtype = spec.dtype or ("bfloat16" if on_gpu else "float32")
    if not spec.engine:
        notice(f"{key}: no engine named; using {engine} ({dtype}) on the {'GPU' if on_gpu else 'CPU'}")
    decided = {"engine": engine, "dtype": dtype, "revision": facts.revision, "parameters": facts.parameters}
    write_json(pin_path(project, key), {"entry": entry_of(project, spec), **decided})
    return pin_model(project, key, spec)


def _recovered_pin(project: Folders, key: str, spec: ModelSpec) -> dict[str, Any] | None:
    """Without it, a lost pin would let the hub's newest revision stand in for the one that was published."""
    published = next(iter(rows_of_last_release(project.root, "FROM models WHERE model = ?", key)), None)
    if not published or not published["revision"] or published["engine"] not in (spec.engine, "transformers", "vllm"):
        return None
    if spec.engine not in (None, published["engine"]) or spec.dtype not in (None, published["dtype"]):
        return None
    if folder := local_folder(project, spec.name or ""):
        is_same = (folder / "config.json").is_file() and folder_facts(folder).revision == published["revision"]
    else:
        is_same = spec.name == published["name"] and spec.revision in (None, "main", published["revision"])
    if not is_same:
        return None
    pin = {"entry": entry_of(project, spec)} | {name: published[name] for name in _DECIDED}
    write_json(pin_path(project, key), pin)
    notice(f"{key}: its pin was missing, and was recovered from the last release")
    return pin


def pin_path(project: Folders, key: str) -> Path:
    return project.pins / "models" / f"{key}.json"


def entry_of(project: Folders, spec: ModelSpec) -> dict[str, Any]:
    folder = local_folder(project, spec.name or "")
    files = stat_signature(model_files(folder), folder) if folder else None
    return {"name": spec.name, "revision": spec.revision, "engine": spec.engine, "dtype": spec.dtype, "files": files}


def _has_gpu() -> bool:
    if Path("/proc").is_dir() and not any(Path("/dev", name).exists() for name in ("nvidiactl", "kfd", "dxg")):
        return False  # Linux with no GPU driver: spare the seconds that importing torch takes
    with closing(Worker()) as worker:
        return all(list(worker.stream(_ask_torch)))


def _ask_torch() -> Iterator[bool]:
    import torch

    yield torch.cuda.is_available()
