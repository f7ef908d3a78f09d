"""Put a LoRA over its base, or refuse. peft and vLLM both pass over weights that they cannot place."""

import re
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import torch
import transformers
from safetensors.torch import load_file

from tcmqa.errors import ModelError
from tcmqa.inference import adapters
from tcmqa.inference.engines.interface import ModelHandle

_PREFIX = "base_model.model."
_LORA_WEIGHT = re.compile(r"(?P<module>.+)\.lora_(?:embedding_)?(?P<half>[AB])(?:\.weight)?")
_VLLM_RANKS = (8, 16, 32, 64, 128, 256, 320, 512)
_WITHOUT_VLLM = 'Use engine = "transformers", or merge the adapter into its base'


class Lora:
    """An adapter's files, as they were pinned."""

    def __init__(self, model: ModelHandle) -> None:
        assert model.adapter
        self._model, adapter = model, model.adapter
        if adapter.is_local:
            self.folder = Path(adapter.location)
        else:
            self.folder = adapters.download_adapter(adapter.location, adapter.revision)
        self.config = adapters.adapter_config(self.folder)
        weights = self._weights()
        self._shapes = {name.removeprefix(_PREFIX): tuple(tensor.shape) for name, tensor in weights.items()}
        self.is_untrained = not any(tensor.any() for name, tensor in weights.items() if _half(name) != "A")
        if self.is_untrained and model.spec.step != 0:
            raise ModelError("the adapter's weights are empty or as before training, so it would score as its base")

    def _weights(self) -> dict[str, Any]:
        path = next(path for name in adapters.WEIGHT_FILES if (path := self.folder / name).is_file())
        try:
            return load_file(path) if path.suffix == ".safetensors" else torch.load(path, "cpu", weights_only=True)
        except Exception as error:
            raise ModelError(f"the adapter's {path.name} cannot be read: {_first_lines(error)}") from None

    def check_unchanged(self) -> None:
        """Once it is loaded. A trainer may still be writing to its folder."""
        adapter = self._model.adapter
        if adapter and adapter.is_local and adapters.content_revision(self.folder) != adapter.revision:
            raise ModelError("the adapter's files changed while it was being loaded; run again")

    def put_over(self, base: Any) -> Any:
        """Unmerged, as peft runs it: merging rounds a small update away in 16 bits, and alters tied weights."""
        import peft

        self._make_room_for_added_tokens(base)
        try:
            with warnings.catch_warnings(action="ignore"):
                tuned = peft.PeftModel.from_pretrained(base, self.folder, torch_device="cpu")
                # Only a second loading says what was left over.
                outcome = tuned.load_adapter(self.folder, "default", torch_device="cpu")
        except (ValueError, RuntimeError, KeyError, TypeError) as error:
            raise _misfit(_first_lines(error)) from None
        left_over = [name for name in outcome.unexpected_keys if not self._is_a_second_copy(name)]
        _refuse_any(left_over, "have no place in the base")
        _refuse_any(outcome.missing_keys, "are missing from the adapter")
        self.check_unchanged()
        return tuned.get_base_model()

    def _is_a_second_copy(self, name: str) -> bool:
        """peft saves resized embeddings under the names of its wrapper too."""
        bare = re.sub(r"\.(?:modules_to_save|original_module)(?=\.)", "", name)
        return bare != name and bare.removeprefix(_PREFIX) in self._shapes

    def _make_room_for_added_tokens(self, base: Any) -> None:
        embeddings = base.get_input_embeddings()
        name = next(name for name, module in base.named_modules() if module is embeddings)
        saved = self._shapes.get(f"{name}.weight") or self._shapes.get(f"{name}.base_layer.weight")
        if saved and saved[0] != embeddings.weight.shape[0]:
            base.resize_token_embeddings(saved[0], mean_resizing=False)

    def vllm_options(self) -> dict[str, Any]:
        """Raises if vLLM would not apply all of it."""
        if self.config.get("use_dora"):
            raise ModelError(f"vLLM does not apply DoRA. {_WITHOUT_VLLM}")
        if whole := [name for name in self._shapes if not _half(name)]:
            raise ModelError(
                f"the adapter holds whole weights, such as {whole[0]}, as from modules_to_save or added tokens, "
                f"which vLLM does not apply. {_WITHOUT_VLLM}"
            )
        rank = max([self.config.get("r", 8), *(self.config.get("rank_pattern") or {}).values()])
        if rank > _VLLM_RANKS[-1]:
            raise ModelError(f"the adapter's rank is {rank}, and vLLM's limit is {_VLLM_RANKS[-1]}. {_WITHOUT_VLLM}")
        self._check_shapes()
        return {"enable_lora": True, "max_lora_rank": next(limit for limit in _VLLM_RANKS if limit >= rank)}

    def _check_shapes(self) -> None:
        """vLLM pads a weight that is too small, and skips one for a layer that it lacks."""
        layers = _layer_sizes(self._model)
        halves: dict[str, set[str]] = {}
        unplaced, misshapen = [], []
        for name, shape in self._shapes.items():
            weight = _LORA_WEIGHT.fullmatch(name)
            if not weight or ".experts" in name:  # transformers fuses experts; vLLM checks theirs itself
                continue
            module, half = weight["module"], weight["half"]
            halves.setdefault(module, set()).add(half)
            if module not in layers:
                unplaced.append(name)
            elif (shape[1] != layers[module][0]) if half == "A" else (shape[0] != layers[module][1]):
                misshapen.append(name)
        _refuse_any(unplaced, "have no place in the base")
        _refuse_any(misshapen, "have another size in the base")
        due = [*halves, *self._alike_in_every_layer(halves, layers)]
        _refuse_any([name for name in due if len(halves.get(name, ())) < 2], "are missing from the adapter")

    def _alike_in_every_layer(self, adapted: Iterable[str], layers: Iterable[str]) -> list[str]:
        targets = self.config.get("target_modules")
        is_choosy = self.config.get("layers_to_transform") is not None or self.config.get("exclude_modules")
        if is_choosy or not isinstance(targets, list):
            return []
        kinds = {re.sub(r"\d+", "", name) for name in adapted}
        endings = tuple(f".{target}" for target in targets)
        return [name for name in layers if name.endswith(endings) and re.sub(r"\d+", "", name) in kinds]


def _layer_sizes(model: ModelHandle) -> dict[str, tuple[int, int]]:
    """Inputs and outputs of each layer, under the names of the text model and of a multimodal one around it."""
    config = transformers.AutoConfig.from_pretrained(model.location, **model.loading_options)
    with torch.device("meta"):
        known = [getattr(transformers, name) for name in config.architectures or () if hasattr(transformers, name)]
        skeletons = [architecture(config) for architecture in known]
        if not known or config.get_text_config() is not config:
            remote = model.spec.trust_remote_code
            text_config = config.get_text_config()
            skeletons.append(transformers.AutoModelForCausalLM.from_config(text_config, trust_remote_code=remote))
    sizes = {}
    for skeleton in skeletons:
        for name, layer in skeleton.named_modules():
            if isinstance(layer, torch.nn.Linear):
                sizes[name] = (layer.in_features, layer.out_features)
            elif isinstance(layer, torch.nn.Embedding | transformers.pytorch_utils.Conv1D):
                sizes[name] = tuple(layer.weight.shape)
    return sizes


def _half(name: str) -> str | None:
    weight = _LORA_WEIGHT.fullmatch(name)
    return weight["half"] if weight else None


def _refuse_any(names: list[str], fault: str) -> None:
    if names:
        raise _misfit(f"{len(names)} weights {fault}, such as {names[0].removeprefix(_PREFIX)}")


def _misfit(cause: str) -> ModelError:
    return ModelError(f"the adapter does not fit this base: {cause}. Is `name` the model that it was trained on?")


def _first_lines(error: Exception) -> str:
    return " ".join(line.strip() for line in str(error).strip().splitlines()[:2]).rstrip(".")[:400]
