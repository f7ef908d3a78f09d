"""The engines by name, and what other packages add through entry points."""

from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from typing import TypeVar

from tcmqa.errors import UsageError, explain

Offered = TypeVar("Offered")


@dataclass(frozen=True)
class EngineKind:
    start: str  # "module:attribute", called with a `ModelHandle`; a string, so that torch is imported only then
    loads_weights: bool = False  # if so, it gets a pin, a process of its own and the device lock


BUILT_IN_ENGINES = {
    "vllm": EngineKind("tcmqa.inference.engines.vllm_engine:VllmEngine", loads_weights=True),
    "transformers": EngineKind("tcmqa.inference.engines.transformers_engine:TransformersEngine", loads_weights=True),
    "openai": EngineKind("tcmqa.inference.engines.server.engine:ServerEngine"),
    "recorded": EngineKind(""),  # its replies are read from files, so it never starts
}
# Those that load the model themselves, and so decide on its adapter and its chat template.
IN_PROCESS_ENGINES = ("transformers", "vllm")


def load_plug_in(entry: EntryPoint, expected: type[Offered]) -> Offered:
    try:
        offered = entry.load()
    except Exception as error:
        raise UsageError(f"the plug-in {entry.value} in {entry.group} cannot be loaded: {explain(error)}") from None
    if not isinstance(offered, expected):
        raise UsageError(f"the plug-in {entry.value} is no {entry.group}.{expected.__name__}")
    return offered


@cache
def engine_kind(name: str) -> EngineKind:
    """Raises `ValueError` for a name that the config must refuse."""
    entries = entry_points(group="tcmqa.engines")
    kinds = [load_plug_in(entry, EngineKind) for entry in entries.select(name=name)]
    if name in BUILT_IN_ENGINES:
        kinds.append(BUILT_IN_ENGINES[name])
    if len(kinds) > 1:  # replies are stored under the name, so one engine's would count as the other's
        raise ValueError(f'{len(kinds)} engines are named "{name}"; uninstall the plug-in {entries[name].value}')
    if kinds:
        return kinds[0]
    known = [*BUILT_IN_ENGINES, *sorted(entries.names)]
    close = get_close_matches(name.lower(), known, n=1)
    hint = f'Did you mean "{close[0]}"?' if close else f"Installed engines: {', '.join(known)}."
    raise ValueError(f'unknown engine "{name}". {hint}')
