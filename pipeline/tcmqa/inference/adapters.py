"""A LoRA adapter's files, and the base that it belongs on. Nothing here needs torch."""

import filecmp
import json
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, cast

from tcmqa.core.progress import notice
from tcmqa.core.project import Folders
from tcmqa.core.storage.files import digest, file_hash
from tcmqa.errors import ModelError
from tcmqa.inference.chat_templates import TEMPLATE_FILE, TOKENIZER_CONFIG
from tcmqa.inference.hub import ADAPTER_CONFIG, hub_fault, local_folder
from tcmqa.inference.model_names import comparable_name, is_absolute, own_name, size_in_name

WEIGHT_FILES = ("adapter_model.safetensors", "adapter_model.bin")  # the first that is there counts
_VOCABULARIES = ("tokenizer.json", "tokenizer.model", "vocab.json", "*.tiktoken")
_TOKENIZER_FILES = (
    *_VOCABULARIES,
    TOKENIZER_CONFIG,
    TEMPLATE_FILE,
    "merges.txt",
    "added_tokens.json",
    "special_tokens_map.json",
    "tokenization_*.py",
)
# All that can change a reply. What else a trainer leaves in the folder cannot.
_FILES = (ADAPTER_CONFIG, *WEIGHT_FILES, *_TOKENIZER_FILES)
_FULL_WEIGHTS = ("model*.safetensors", "pytorch_model*.bin")
_ABOUT_THE_TRAINING = ("base_model_name_or_path", "revision", "peft_version", "inference_mode")


def is_adapter(folder: Path) -> bool:
    return (folder / ADAPTER_CONFIG).is_file()


def _files_like(folder: Path, patterns: tuple[str, ...]) -> list[Path]:
    return sorted(path for path in folder.iterdir() if any(fnmatchcase(path.name, pattern) for pattern in patterns))


def adapter_files(folder: Path) -> list[Path]:
    return _files_like(folder, _FILES)


def weight_files(folder: Path) -> list[Path]:
    """Of an adapter, or of a whole model."""
    return _files_like(folder, WEIGHT_FILES if is_adapter(folder) else _FULL_WEIGHTS)


def have_same_weights(one: Path, other: Path) -> bool:
    ours, theirs = weight_files(one), weight_files(other)
    if not ours or len(ours) != len(theirs):
        return False
    return all(filecmp.cmp(first, second, shallow=False) for first, second in zip(ours, theirs, strict=True))


def has_tokenizer(folder: Path) -> bool:
    return (folder / TOKENIZER_CONFIG).is_file() and bool(_files_like(folder, _VOCABULARIES))


def adapter_config(folder: Path) -> dict[str, Any]:
    """Of a LoRA that can be scored."""
    try:
        config = json.loads((folder / ADAPTER_CONFIG).read_bytes())
    except FileNotFoundError:
        hint = "; `tcmqa models add` adds a folder of checkpoints" if any(folder.glob("checkpoint-*")) else ""
        raise ModelError(f"the adapter has no {ADAPTER_CONFIG}, so it is not one that peft saved{hint}") from None
    except ValueError as error:
        raise ModelError(f"the adapter's {ADAPTER_CONFIG} is damaged: {error}") from None
    kind = config.get("peft_type") if isinstance(config, dict) else None
    if kind != "LORA":
        raise ModelError(f"the adapter's peft_type is {kind}, and only LORA can be scored")
    if config.get("task_type") not in (None, "CAUSAL_LM"):
        raise ModelError(f"the adapter was trained for {config['task_type']}, not to write text (CAUSAL_LM)")
    if config.get("alora_invocation_tokens"):
        raise ModelError("the adapter is an activated LoRA, which acts only after its own invocation tokens")
    if not weight_files(folder):
        raise ModelError(f"the adapter has no {WEIGHT_FILES[0]}")
    return cast(dict[str, Any], config)


def content_revision(folder: Path) -> str:
    """Changes with what was learnt, and with the tokenizer beside it."""
    config = {name: value for name, value in adapter_config(folder).items() if name not in _ABOUT_THE_TRAINING}
    if isinstance(config.get("target_modules"), list):  # peft writes a set, in any order
        config["target_modules"] = sorted(config["target_modules"])
    files = [(path.name, file_hash(path)) for path in adapter_files(folder) if path.name != ADAPTER_CONFIG]
    return f"files-{digest(config, files)}"


def download_adapter(name: str, commit: str | None) -> Path:
    from huggingface_hub import snapshot_download

    try:
        return Path(snapshot_download(name, revision=commit, allow_patterns=list(_FILES), ignore_patterns=["*/*"]))
    except Exception as error:  # the client's errors depend on its HTTP library
        raise ModelError(f'the hub did not give the adapter "{name}": {hub_fault(error)}') from None


def recorded_base(folder: Path) -> str | None:
    """As the machine that trained it named it."""
    return adapter_config(folder).get("base_model_name_or_path") or None


def missing_base(recorded: str | None, remedy: str) -> ModelError:
    if not recorded:
        return ModelError(f"the adapter does not say what it was trained on; {remedy}")
    return ModelError(f'the adapter was trained on "{own_name(recorded)}", which is not here; {remedy}')


def check_base(project: Folders, recorded: str | None, base: str) -> None:
    """Weights of the right shapes also load onto a sibling, such as the base's chat model, and give nonsense there."""
    if not recorded or recorded == base:
        return
    trained_on, given = local_folder(project, recorded), local_folder(project, base)
    if trained_on and given and weight_files(trained_on):
        if trained_on.samefile(given) or have_same_weights(trained_on, given):
            return
        # Folders of the same name may be copies that were saved in other shards.
        is_another = comparable_name(recorded) != comparable_name(base)
    elif comparable_name(recorded) == comparable_name(base):
        return
    else:
        is_another = _names_a_model(recorded, bool(trained_on)) and _names_a_model(base, bool(given))
    trained = f'the adapter was trained on "{own_name(recorded)}"'
    if is_another:
        raise ModelError(
            f'{trained}, not on "{own_name(base)}". Name that model as its base. If the two are the same, '
            f"correct base_model_name_or_path in its {ADAPTER_CONFIG}"
        )
    notice(f'{trained}. Whether "{own_name(base)}" is that model cannot be told; it is taken on your word')


def _names_a_model(name: str, is_folder: bool) -> bool:
    """Unlike /data/model, which could be any."""
    is_on_the_hub = (
        not (is_folder or is_absolute(name) or name.startswith((".", "~", "model"))) and name.count("/") == 1
    )
    return is_on_the_hub or size_in_name(name) is not None
