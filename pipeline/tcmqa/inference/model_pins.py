"""Decide once what a model entry leaves open (revision, engine, dtype), so that later runs need no hub.

The pin of an entry with an adapter has two halves. A change to one leaves the other as it was decided.
"""

import json
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from tcmqa.core.config import ModelSpec
from tcmqa.core.plugins import IN_PROCESS_ENGINES, engine_kind
from tcmqa.core.progress import notice
from tcmqa.core.project import Folders
from tcmqa.core.storage.files import digest, file_hash, read_json, stat_signature, write_json
from tcmqa.core.storage.last_release import rows_of_last_release
from tcmqa.core.worker import Worker
from tcmqa.errors import ModelError
from tcmqa.inference import adapters
from tcmqa.inference.chat_templates import has_template_on_hub, template_in
from tcmqa.inference.engines.interface import Adapter, ModelHandle
from tcmqa.inference.hub import folder_facts, hub_facts, local_folder, model_files
from tcmqa.inference.model_names import family_of, shown_name, size_in_name

Pin = dict[str, Any]
# Engine settings that decide where a model runs, not what it says.
_PLACEMENT = {"gpu_memory_utilization", "tensor_parallel_size", "pipeline_parallel_size", "device_map", "download_dir"}
_DECIDED = ("engine", "dtype", "revision", "parameters")
# Part of a base model's identity. The number is that of the rules by which its replies end, in reply_ends.py.
_PLAIN, _PLAIN_BY_CHOICE = "plain-1", "plain-1, by choice"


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
        identity = {
            "engine": handle.engine,
            "name": None if handle.is_local else handle.location,
            "revision": handle.revision,
            "dtype": handle.dtype,
            "server": digest(spec.base_url.rstrip("/")) if spec.base_url else None,
            "max_context": spec.max_context,
            "settings": digest({name: value for name, value in spec.settings.items() if name not in _PLACEMENT}),
        }
        if handle.adapter:
            identity["adapter"] = handle.adapter.revision
        if not spec.chat_template:
            identity["prompt"] = _PLAIN_BY_CHOICE
        elif handle.has_chat_template is False:
            identity["prompt"] = _PLAIN
        return identity


def pinned_model(project: Folders, key: str, spec: ModelSpec) -> PinnedModel | None:
    """None if the entry has not been resolved since it last changed."""
    if spec.named_engine and not engine_kind(spec.named_engine).loads_weights:
        name = spec.name or key
        handle = ModelHandle(spec, spec.named_engine, name, spec.revision)
        return PinnedModel(key, handle, spec.family or family_of(name), spec.parameters or size_in_name(name))
    pin = _stored_pin(project, key, spec)
    if not _holds_adapter(project, pin, spec):
        return None
    base = spec.name or pin["adapter"]["base"]
    if not base or pin.get("entry") != _base_entry(project, spec, base):
        return None
    _settle_template(project, key, pin, may_download=False)
    return _from_pin(project, key, spec, pin)


def pin_model(project: Folders, key: str, spec: ModelSpec) -> PinnedModel:
    if spec.named_engine and not engine_kind(spec.named_engine).loads_weights:
        model = pinned_model(project, key, spec)
        assert model
        return model
    stored = _stored_pin(project, key, spec)
    adapter = stored.get("adapter") if _holds_adapter(project, stored, spec) else _pin_adapter(project, spec)
    pin = {name: value for name, value in stored.items() if name != "adapter"}
    base = spec.name or (adapter or {})["base"]
    if not base or pin.get("entry") != _base_entry(project, spec, base):
        pin = _pin_base(project, key, spec, base)
    if spec.adapter:
        pin["adapter"] = adapter
    if pin != stored:
        if spec.adapter:
            adapters.check_base(project, pin["adapter"]["base"], base)
        write_json(pin_path(project, key), pin)
    _settle_template(project, key, pin, may_download=True)
    return _from_pin(project, key, spec, pin)


def pin_path(project: Folders, key: str) -> Path:
    return project.pins / "models" / f"{key}.json"


def entry_of(project: Folders, spec: ModelSpec) -> dict[str, Any]:
    """Changes with the entry, and with the local files that it names."""
    if not spec.adapter:
        return _base_entry(project, spec, spec.name)
    base = spec.name
    if not base and (folder := local_folder(project, spec.adapter)):
        with suppress(ModelError):  # pinning reports it
            base = adapters.recorded_base(folder)
    return _base_entry(project, spec, base) | {"adapter": _adapter_entry(project, spec)}


def _base_entry(project: Folders, spec: ModelSpec, name: str | None) -> dict[str, Any]:
    folder = local_folder(project, name) if name else None
    files = stat_signature(model_files(folder), folder) if folder else None
    return {"name": name, "revision": spec.revision, "engine": spec.engine, "dtype": spec.dtype, "files": files}


def _adapter_entry(project: Folders, spec: ModelSpec) -> dict[str, Any]:
    assert spec.adapter
    folder = local_folder(project, spec.adapter)
    # By content: checkpoints of one LoRA have the same size, and are small enough to read.
    files = digest([(path.name, file_hash(path)) for path in adapters.adapter_files(folder)]) if folder else None
    return {"name": spec.adapter, "revision": spec.adapter_revision, "files": files}


def _holds_adapter(project: Folders, pin: Pin, spec: ModelSpec) -> bool:
    return not spec.adapter or pin.get("adapter", {}).get("entry") == _adapter_entry(project, spec)


def _from_pin(project: Folders, key: str, spec: ModelSpec, pin: Pin) -> PinnedModel:
    name = pin["entry"]["name"]
    folder = local_folder(project, name)
    adapter, has_template = None, None
    if pin["engine"] in IN_PROCESS_ENGINES:
        # While it is unknown, the replies stay where a chat model's are, and the engine checks that it is one.
        has_template = pin.get("has_chat_template") is not False
    if spec.adapter:
        own = local_folder(project, spec.adapter)
        adapter = Adapter(str(own or spec.adapter), pin["adapter"]["revision"], own is not None)
        has_template = has_template or pin["adapter"]["has_chat_template"]
    location, is_local = str(folder or name), folder is not None
    handle = ModelHandle(
        spec,
        pin["engine"],
        location,
        pin["revision"],
        pin["dtype"],
        is_local,
        adapter=adapter,
        has_chat_template=has_template,
    )
    return PinnedModel(key, handle, spec.family or family_of(name), spec.parameters or pin["parameters"])


def _pin_base(project: Folders, key: str, spec: ModelSpec, name: str | None) -> Pin:
    remedy = "set `name` to that model's hub name or folder"
    if not name:
        raise adapters.missing_base(name, remedy)
    folder = local_folder(project, name)
    try:
        facts = folder_facts(folder) if folder else hub_facts(name, spec.revision)
    except ModelError as error:
        raise error if spec.name else adapters.missing_base(name, f"{remedy}. ({error})") from None
    if facts.is_adapter:  # vLLM would leave it out, and transformers would put it on a base that nothing pins
        raise ModelError(f'"{shown_name(name)}" holds a LoRA adapter. Give it as `adapter`, and its base as `name`')
    on_gpu = spec.device != "cpu" and not (spec.engine and spec.dtype) and _has_gpu()
    engine = spec.engine or ("vllm" if on_gpu and find_spec("vllm") else "transformers")
    # On a CPU, float32 gives the same replies under any batching; bfloat16 does not.
    dtype = spec.dtype or ("bfloat16" if on_gpu else "float32")
    if not spec.engine:
        notice(f"{key}: no engine named; using {engine} ({dtype}) on the {'GPU' if on_gpu else 'CPU'}")
    decided = {"engine": engine, "dtype": dtype, "revision": facts.revision, "parameters": facts.parameters}
    return {"entry": _base_entry(project, spec, name), **decided, "has_chat_template": None}


def _pin_adapter(project: Folders, spec: ModelSpec) -> Pin:
    assert spec.adapter
    entry = _adapter_entry(project, spec)
    if folder := local_folder(project, spec.adapter):
        revision = adapters.content_revision(folder)
    else:
        revision = hub_facts(spec.adapter, spec.adapter_revision).revision
        folder = adapters.download_adapter(spec.adapter, revision)
    base, has_template = adapters.recorded_base(folder), bool(template_in(folder))
    return {"entry": entry, "revision": revision, "base": base, "has_chat_template": has_template}


def _settle_template(project: Folders, key: str, pin: Pin, *, may_download: bool) -> None:
    """Adds to the pin whether the model has a chat template, as soon as that can be told."""
    if pin.get("has_chat_template") is not None or pin["engine"] not in IN_PROCESS_ENGINES:
        return
    name = pin["entry"]["name"]
    folder = local_folder(project, name)
    found = (
        bool(template_in(folder)) if folder else has_template_on_hub(name, pin["revision"], may_download=may_download)
    )
    if found is None:
        return
    if not found and "has_chat_template" not in pin:
        notice(f"{key} has no chat template. Its stored replies were made without stop strings, so it is asked again")
    pin["has_chat_template"] = found
    write_json(pin_path(project, key), pin)


def _stored_pin(project: Folders, key: str, spec: ModelSpec) -> Pin:
    return read_json(pin_path(project, key)) or _recovered_pin(project, key, spec)


def _recovered_pin(project: Folders, key: str, spec: ModelSpec) -> Pin:
    """Without it, a lost pin would let the hub's newest revision stand in for the one that was published."""
    published = next(iter(rows_of_last_release(project.root, "FROM models WHERE model = ?", key)), None)
    if not published or not published["revision"] or published["engine"] not in (spec.engine, *IN_PROCESS_ENGINES):
        return {}
    if spec.engine not in (None, published["engine"]) or spec.dtype not in (None, published["dtype"]):
        return {}
    was_plain = _was_plain(project, key)
    adapter = _recovered_adapter(project, spec, published, was_plain)
    name = spec.name or (adapter or {}).get("base")
    if not name or not _is_published_base(project, name, spec, published):
        return {}
    pin = {"entry": _base_entry(project, spec, name)} | {decided: published[decided] for decided in _DECIDED}
    if was_plain:
        pin["has_chat_template"] = False
    if adapter:
        pin["adapter"] = adapter
    write_json(pin_path(project, key), pin)
    notice(f"{key}: its pin was missing, and was recovered from the last release")
    return pin


def _is_published_base(project: Folders, name: str, spec: ModelSpec, published: dict[str, Any]) -> bool:
    if folder := local_folder(project, name):
        return (folder / "config.json").is_file() and folder_facts(folder).revision == published["revision"]
    return name == published["name"] and spec.revision in (None, "main", published["revision"])


def _recovered_adapter(project: Folders, spec: ModelSpec, published: dict[str, Any], was_plain: bool) -> Pin | None:
    if not spec.adapter:
        return None
    if local_folder(project, spec.adapter):
        try:
            adapter = _pin_adapter(project, spec)
        except ModelError:  # pinning reports it
            return None
        # One that has been trained anew must be checked against its base. Its base's pin is still recovered.
        is_same = adapter["revision"] == published.get("adapter_revision")
        return adapter if is_same else adapter | {"entry": None}
    revision = published.get("adapter_revision")
    if not revision or spec.adapter != published["adapter"] or spec.adapter_revision not in (None, "main", revision):
        return None
    entry = _adapter_entry(project, spec)
    return {"entry": entry, "revision": revision, "base": published["name"], "has_chat_template": not was_plain}


def _was_plain(project: Folders, key: str) -> bool:
    signed = rows_of_last_release(project.root, "SELECT settings FROM signatures WHERE model = ?", key)
    return any(json.loads(row["settings"]).get("model", {}).get("prompt") == _PLAIN for row in signed)


def _has_gpu() -> bool:
    if Path("/proc").is_dir() and not any(Path("/dev", name).exists() for name in ("nvidiactl", "kfd", "dxg")):
        return False  # Linux with no GPU driver: spare the seconds that importing torch takes
    with closing(Worker()) as worker:
        return all(list(worker.stream(_ask_torch)))


def _ask_torch() -> Iterator[bool]:
    import torch

    yield torch.cuda.is_available()
