"""The key under which a model is entered."""

import re
from collections.abc import Mapping
from typing import Any

from tcmqa.core.project import Folders
from tcmqa.core.storage.files import read_json
from tcmqa.inference.model_names import own_name
from tcmqa.inference.model_pins import pin_path

_FRACTIONAL_SIZE = re.compile(r"(\d+)\.(\d+[bm])(?![a-z])")


def key_for(name: str) -> str:
    """Qwen2.5-1.5B-Instruct gives qwen25-1_5b-instruct. A dot would need quotes in the config."""
    words = own_name(name).lower().replace("_", "-")
    words = _FRACTIONAL_SIZE.sub(r"\1_\2", words).replace(".", "")
    return re.sub(r"[^a-z0-9_]+", "-", words).strip("-") or "model"


def _earlier_key_for(name: str) -> str:
    """As keys were made while 1.5B still became 15b. Projects go on holding those."""
    base = name.rstrip("/").rpartition("/")[2].lower().replace(".", "")
    return re.sub(r"[^a-z0-9]+", "-", base).strip("-") or "model"


def key_in(project: Folders, models: Mapping[str, Any], name: str) -> str:
    """Its earlier key, if the model is entered under that or has left its pin there. Otherwise today's."""
    key, earlier = key_for(name), _earlier_key_for(name)
    if key in models:
        return key
    for present, entry in models.items():
        entered = entry.get("name", name)
        is_its_earlier_key = present == _earlier_key_for(entered) or (present == earlier and earlier != key)
        if is_its_earlier_key and key_for(entered) == key:
            return present
    if earlier in models or pin_path(project, key).exists():
        return key
    pin = read_json(pin_path(project, earlier)) or {}
    return earlier if key_for(pin.get("entry", {}).get("name") or "") == key and pin else key
