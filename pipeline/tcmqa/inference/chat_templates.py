"""Whether a model has a chat template, told from its files: loading its tokenizer takes seconds."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

TEMPLATE_FILE, TOKENIZER_CONFIG = "chat_template.jinja", "tokenizer_config.json"


def template_in(folder: Path) -> Any:
    """Its text, or a list of named ones. None if there is none."""
    if (folder / TEMPLATE_FILE).is_file():
        return (folder / TEMPLATE_FILE).read_text(encoding="utf-8") or None
    with suppress(FileNotFoundError, ValueError):  # a damaged file is reported when the tokenizer is loaded
        return json.loads((folder / TOKENIZER_CONFIG).read_bytes()).get("chat_template") or None
    return None


def has_template_on_hub(name: str, revision: str, *, may_download: bool) -> bool | None:
    """None if that cannot be told now."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache
    from huggingface_hub.errors import RemoteEntryNotFoundError

    # In this order, so that a cache which holds the second file has been asked for the first.
    for file in (TEMPLATE_FILE, TOKENIZER_CONFIG):
        try:
            cached = try_to_load_from_cache(name, file, revision=revision)
            if cached is None and may_download:
                cached = hf_hub_download(name, file, revision=revision)
        except RemoteEntryNotFoundError:
            cached = False
        except Exception as error:  # the client's errors depend on its HTTP library
            # A mirror's bare 404 may mean the whole model, so only a later file that it does give settles it.
            may_download, cached = _is_not_found(error), None
        if isinstance(cached, str):
            return bool(template_in(Path(cached).parent))
    return None if cached is None else False


def _is_not_found(error: Exception) -> bool:
    response = getattr(error.__cause__ or error, "response", None)
    return getattr(response, "status_code", None) == 404
