"""Sentence embeddings with transformers, pooled as the encoder's own files say."""

import json
from collections.abc import Iterator
from contextlib import closing
from typing import Any, cast

import numpy as np

from tcmqa.core.config.settings import Recognition
from tcmqa.core.stage import Workbench
from tcmqa.core.storage.files import read_json, write_json
from tcmqa.core.storage.last_release import rows_of_last_release
from tcmqa.core.worker import Worker
from tcmqa.inference.dry_runs import stop_if_dry
from tcmqa.inference.hub import folder_facts, hub_facts, local_folder

_BATCH = 64


def encoder_revision(work: Workbench, settings: Recognition) -> str:
    if folder := local_folder(work, settings.encoder):
        return folder_facts(folder).revision
    path, entry = work.pin(work.pins / "encoder.json"), [settings.encoder, settings.revision]
    pin = read_json(path)
    if not pin or pin["entry"] != entry:
        recovered = None if pin else _published_revision(work, settings)
        pin = {"entry": entry, "revision": recovered or hub_facts(settings.encoder, settings.revision).revision}
        write_json(path, pin)
    return cast(str, pin["revision"])


def _published_revision(work: Workbench, settings: Recognition) -> str | None:
    for row in rows_of_last_release(work.root, "SELECT settings FROM release"):
        then = json.loads(row["settings"])
        if (then["recognition"]["encoder"], then["recognition"]["revision"]) == (settings.encoder, settings.revision):
            return cast("str | None", then.get("encoder_revision"))
    return None


def embed(work: Workbench, settings: Recognition, texts: list[str]) -> np.ndarray:
    """Unit vectors, one row per text."""
    stop_if_dry(settings.encoder)
    folder = local_folder(work, settings.encoder)
    revision = None if folder else encoder_revision(work, settings)
    with closing(Worker()) as worker:
        return np.concatenate(list(worker.stream(_embed, str(folder or settings.encoder), revision, texts)))


def _embed(name: str, revision: str | None, texts: list[str]) -> Iterator[Any]:
    import torch
    import transformers

    tokenizer = transformers.AutoTokenizer.from_pretrained(name, revision=revision)
    model = transformers.AutoModel.from_pretrained(name, revision=revision, dtype="float32").eval()
    pooling = transformers.utils.cached_file(
        name, "1_Pooling/config.json", revision=revision, _raise_exceptions_for_missing_entries=False
    )
    by_first_token = False
    if pooling:
        with open(pooling, encoding="utf-8") as file:  # noqa: PTH123
            by_first_token = json.load(file).get("pooling_mode_cls_token", False)
    for start in range(0, len(texts), _BATCH):
        batch = tokenizer(texts[start : start + _BATCH], padding=True, truncation=True, return_tensors="pt")
        with torch.inference_mode():
            states = model(**batch).last_hidden_state
        pooled = states[:, 0] if by_first_token else (states * batch["attention_mask"][..., None]).sum(1)
        yield torch.nn.functional.normalize(pooled, dim=-1).numpy()
