"""What `models add` writes for a model, an adapter or a checkpoint."""

from pathlib import Path
from typing import Any

from tcmqa.core.project import Project
from tcmqa.errors import ModelError
from tcmqa.inference import adapters
from tcmqa.inference.hub import ModelFacts, hub_facts, local_folder, parameters_in, require_model_folder
from tcmqa.inference.model_names import family_of

Entry = dict[str, Any]


def typed_folder(project: Project, name: str) -> Path | None:
    """A path on the command line starts from the current folder, or else from the project."""
    if Path(name).is_dir():
        return Path(name).resolve()
    folder = local_folder(project, name)
    return folder and folder.resolve()


def written_path(project: Project, folder: Path) -> str:
    root = project.root.resolve()
    inside = folder.is_relative_to(root)  # then the project can move
    return (folder.relative_to(root) if inside else folder).as_posix()


class Lookup:
    """Asks the hub once for a base that many checkpoints share. Raises `ModelError`."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._facts: dict[tuple[str, str | None], ModelFacts] = {}
        self._checked: set[tuple[str | None, str]] = set()

    def _on_the_hub(self, name: str, revision: str | None) -> ModelFacts:
        if (name, revision) not in self._facts:
            self._facts[name, revision] = hub_facts(name, revision)
        return self._facts[name, revision]

    def is_adapter(self, name: str, revision: str | None) -> bool:
        folder = typed_folder(self._project, name)
        return adapters.is_adapter(folder) if folder else self._on_the_hub(name, revision).is_adapter

    def model(self, name: str, revision: str | None) -> Entry:
        entry: Entry = {"name": name, "family": family_of(name)}
        if folder := typed_folder(self._project, name):
            require_model_folder(folder)
            entry |= {"name": written_path(self._project, folder), "parameters": parameters_in(folder, name)}
        else:
            facts = self._on_the_hub(name, revision)
            entry |= {"parameters": facts.parameters, "revision": facts.revision}
        return {setting: value for setting, value in entry.items() if value is not None}

    def adapter(self, name: str, revision: str | None, base: str | None, base_revision: str | None) -> Entry:
        if folder := typed_folder(self._project, name):
            own = {"adapter": written_path(self._project, folder)}
        else:
            own = {"adapter": name, "adapter_revision": self._on_the_hub(name, revision).revision}
            folder = adapters.download_adapter(name, own["adapter_revision"])
        recorded = adapters.recorded_base(folder)
        entry = self.model(base, base_revision) if base else self._recorded_base(recorded, base_revision)
        if base and (recorded, base) not in self._checked:
            adapters.check_base(self._project, recorded, entry["name"])
            self._checked.add((recorded, base))
        return entry | own

    def _recorded_base(self, recorded: str | None, revision: str | None) -> Entry:
        remedy = "name that model's hub name or folder with --base"
        if not recorded:
            raise adapters.missing_base(recorded, remedy)
        try:
            return self.model(recorded, revision)
        except ModelError as error:
            raise adapters.missing_base(recorded, f"{remedy}. ({error})") from None
