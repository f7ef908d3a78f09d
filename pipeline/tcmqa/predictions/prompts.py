"""What is put to a model for each item under each protocol."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import pyarrow as pa

from tcmqa.config import Config, ModelSpec
from tcmqa.config.prompts import fill
from tcmqa.corpus import corpus
from tcmqa.corpus.limiting import asked_items
from tcmqa.engines import Decoding, Request
from tcmqa.formats.registry import open_formats, question_of
from tcmqa.project import Project, step
from tcmqa.storage.parquet import text_schema
from tcmqa.storage.stages import Output, Stage
from tcmqa.text.letters import LETTERS, movable_options

OPEN_PROTOCOL = "reasoning"
JOINT_PROMPT = (
    "请根据下面的中医病案给出辨证、治法和处方，剂量以克计。最后输出一个 JSON 对象，形如 "
    '{"辨证": ["…"], "治法": ["…"], "处方": {"药名": "10g"}}。\n\n{question}'
)
_JOINT_FIELDS = ("辨证", "治法", "处方")
_PROMPTS = text_schema("protocol item_id option_order prompt key", rotation=pa.int32())


class Part(NamedTuple):
    """The choice items under one protocol, or the items of all other formats."""

    protocol: str
    is_choice: bool


def parts_of(spec: ModelSpec) -> list[Part]:
    return [*(Part(protocol, True) for protocol in dict.fromkeys(spec.protocols)), Part(OPEN_PROTOCOL, False)]


def decoding_of(config: Config, protocol: str) -> Decoding:
    settings = config.protocols.named(protocol)
    return Decoding(settings.max_new_tokens, settings.temperature, settings.seed, settings.thinking, settings.system)


def thinking_protocols(protocols: dict[str, Any]) -> list[str]:
    """Those under which thinking is on, by the [protocols] of a config or of a release."""
    asks_as = {"tcmqa": "tcmqa", "rotation": "tcmqa", "reasoning": "reasoning"}
    return [name for name, section in asks_as.items() if protocols[section]["thinking"]]


def prompt_settings(config: Config, part: Part) -> dict[str, Any]:
    """All that decides this part's requests."""
    settings = config.protocols.named(part.protocol).model_dump()
    if part.is_choice:
        return settings
    templates = {name: format_.prompt for name, format_ in open_formats().items()} | {"joint": JOINT_PROMPT}
    decoding = {name: value for name, value in settings.items() if name not in ("prompt", "single", "multi")}
    return decoding | {"prompts": templates | config.prompts, "joint": config.scoring.joint}


@step
def prompts(project: Project, part: Part) -> Stage:
    settings = prompt_settings(project.config, part)

    def build() -> Output:
        items = asked_items(project, ["item_id", "format", "question", "options", "hints"]).to_pylist()
        items = [item for item in items if bool(item["options"]) == part.is_choice]
        rows = list(choice_rows(items, settings, part.protocol) if part.is_choice else _open_rows(items, settings))
        decoding = decoding_of(project.config, part.protocol)
        for row in rows:
            row |= {"protocol": part.protocol, "key": Request(row["prompt"], decoding).key}
        return Output({"prompts": pa.Table.from_pylist(rows, _PROMPTS)})

    inputs = {"items": corpus(project).hashes["items"], "settings": settings}
    return project.limited_stage(f"prompts/{part.protocol if part.is_choice else 'open'}", inputs, build)


def rotations(options: list[str]) -> list[str]:
    """Each order, as the item's letter at each position. An option that refers to others stays where it is."""
    letters, movable = LETTERS[: len(options)], movable_options(options)
    return [letters[turn:movable] + letters[:turn] + letters[movable:] for turn in range(max(movable, 1))]


def choice_rows(items: list[dict[str, Any]], settings: dict[str, Any], protocol: str) -> Iterator[dict[str, Any]]:
    for item in items:
        options, kind = item["options"], settings["multi" if item["format"] == "multi_choice" else "single"]
        for turn, order in enumerate(rotations(options) if protocol == "rotation" else [LETTERS[: len(options)]]):
            listed = "\n".join(f"{LETTERS[at]}. {options[LETTERS.index(letter)]}" for at, letter in enumerate(order))
            prompt = fill(settings["prompt"], kind=kind, question=item["question"], options=listed)
            yield {"item_id": item["item_id"], "rotation": turn, "option_order": order, "prompt": prompt}


def _open_rows(items: list[dict[str, Any]], settings: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """The tasks of one case get the same joint prompt, and an identical request is only ever made once."""
    questions = [question_of(item["question"], item["hints"]) for item in items]
    asked_of: dict[str, set[str | None]] = {}
    for question in questions:
        asked_of.setdefault(question.text, set()).add(question.asks_for)
    for item, question in zip(items, questions, strict=True):
        is_joint = (
            settings["joint"]
            and question.asks_for in _JOINT_FIELDS
            and len(asked_of[question.text] & {*_JOINT_FIELDS}) > 1
        )
        prompt = fill(
            settings["prompts"]["joint" if is_joint else item["format"]],
            question=question.text,
            asks_for=question.asks_for or open_formats()[item["format"]].asks_for,
            entity_types="、".join(question.entity_types) or "不限",
        )
        yield {"item_id": item["item_id"], "rotation": 0, "option_order": "", "prompt": prompt}
