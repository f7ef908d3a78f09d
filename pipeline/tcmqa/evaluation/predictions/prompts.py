"""What is put to a model for each item under each protocol."""

import re
from collections.abc import Iterator
from typing import Annotated, Any, NamedTuple

from tcmqa.core.config.model_spec import ModelSpec
from tcmqa.core.config.prompt_templates import fill
from tcmqa.core.config.protocols import REASONING, ROTATION, Protocol
from tcmqa.core.config.settings import Prompting
from tcmqa.core.stage import Workbench
from tcmqa.core.storage.outputs import Built, Output
from tcmqa.core.text.letters import LETTERS, movable_options
from tcmqa.corpus.all_items import asked_items
from tcmqa.evaluation.predictions.screening import SampledItem
from tcmqa.evaluation.predictions.shots import Shots
from tcmqa.formats.registry import open_formats, question_of
from tcmqa.inference.engines.interface import Decoding, Request
from tcmqa_schemas.corpus import Example, Item, ItemId
from tcmqa_schemas.results import AskedOrder, Prompt, ProtocolName, Rotation, Sample
from tcmqa_schemas.tables import TableRow, as_records, table

OPEN_PROTOCOL = REASONING
JOINT_PROMPT = (
    "请根据下面的中医病案给出辨证、治法和处方，剂量以克计。最后输出一个 JSON 对象，形如 "
    '{"辨证": ["…"], "治法": ["…"], "处方": {"药名": "10g"}}。\n\n{question}'
)
# A wording that ends so leaves the place for the answer.
_CUE = re.compile(r"[：\s（(【是为]\Z")
_JOINT_FIELDS = ("辨证", "治法", "处方")


@table("requests")
class DueRequest(TableRow):
    """A request that an engine is to answer"""

    protocol: ProtocolName
    item_id: ItemId
    rotation: Rotation
    sample: Sample
    samples: Annotated[int, "How many there are of its prompt"]
    option_order: AskedOrder
    key: Annotated[str, "What its reply is stored under"]


class Part(NamedTuple):
    """The choice items under one protocol, or the items of all other formats."""

    protocol: str
    is_choice: bool

    @property
    def name(self) -> str:
        return f"choice-{self.protocol}" if self.is_choice else "open"


class Wording(NamedTuple):
    rotation: int
    option_order: str
    text: str
    examples: list[str]


def parts_of(spec: ModelSpec) -> list[Part]:
    return [*(Part(protocol, True) for protocol in dict.fromkeys(spec.protocols)), Part(OPEN_PROTOCOL, False)]


def decoding_of(prompting: Prompting, protocol: str) -> Decoding:
    settings = prompting.protocols.named(protocol)
    return Decoding(
        settings.max_new_tokens,
        settings.temperature,
        settings.seed,
        settings.thinking,
        settings.system,
        stop=tuple(settings.stop),
    )


def requests_of(predicted: Built, prompting: Prompting) -> list[Request]:
    """All that a model is due to be asked, stored or not. An item's samples stand together."""
    decodings = {name: decoding_of(prompting, name) for name in prompting.protocols.names}
    samples = {name: prompting.protocols.named(name).samples for name in decodings}
    sampled = {row.item_id for row in predicted.rows(SampledItem)}
    return [
        Request(text, decodings[name], sample)
        for name, item_id, text in predicted.columns(Prompt, "protocol", "item_id", "prompt")
        if not sampled or item_id in sampled
        for sample in range(samples[name])
    ]


def prompt_settings(prompting: Prompting, part: Part) -> dict[str, Any]:
    """All that decides this part's prompts and their decoding.

    Signatures hold a hash of it. So what is not in use is left out, and a new setting changes none of them.
    """
    protocol = prompting.protocols.named(part.protocol)
    left_out = {"samples", "reading"}
    if not protocol.stop:
        left_out |= {"stop"}
    if not protocol.shots or not part.is_choice:
        left_out |= {"shots", "example_answer"}
    if part.is_choice:
        return protocol.model_dump(exclude=left_out)
    templates = {name: format_.prompt for name, format_ in open_formats().items()} | {"joint": JOINT_PROMPT}
    decoding = protocol.model_dump(exclude=left_out | {"prompt", "single", "multi"})
    return decoding | {"prompts": templates | prompting.prompts, "joint": prompting.joint}


def prompts_for(work: Workbench, corpus: Built, prompting: Prompting, part: Part) -> Built:
    """Made once for all models. Raises `ModelError` where there are too few examples."""
    settings, decoding = prompt_settings(prompting, part), decoding_of(prompting, part.protocol)
    protocol = prompting.protocols.named(part.protocol)
    shots = Shots(corpus.rows(Example) if "shots" in settings else [], protocol.shots, protocol.seed)

    def build() -> Output:
        items = as_records(Item, asked_items(corpus, work.limit))
        items = [item for item in items if bool(item.options) == part.is_choice]
        if part.is_choice:
            is_rotated = part.protocol == ROTATION
            asked = [(item, asked) for item in items for asked in choice_wordings(item, protocol, shots, is_rotated)]
        else:
            asked = list(zip(items, _open_wordings(items, settings), strict=True))
        prompts, requests = [], []
        for item, wording in asked:
            place = (part.protocol, item.item_id, wording.rotation)
            prompts.append(Prompt(*place, wording.text, wording.examples))
            for sample in range(protocol.samples):
                key = Request(wording.text, decoding, sample).key
                requests.append(DueRequest(*place, sample, protocol.samples, wording.option_order, key))
        facts = {"examples": shots.fingerprint} if "shots" in settings else {}
        return Output({Prompt: prompts, DueRequest: requests}, facts)

    inputs = (corpus.hashes[Item.table_name], settings, protocol.samples, shots.fingerprint)
    return work.part(part.name, inputs, build)


def rotations(options: list[str]) -> list[str]:
    """Each order, as the item's letter at each position. An option that refers to others stays where it is."""
    letters, movable = LETTERS[: len(options)], movable_options(options)
    return [letters[turn:movable] + letters[:turn] + letters[movable:] for turn in range(max(movable, 1))]


def choice_wordings(item: Item, protocol: Protocol, shots: Shots, is_rotated: bool = False) -> Iterator[Wording]:
    examples = shots.before(item.question, (item.format, item.task, item.subject))
    solved = [_solved(example, protocol) for example in examples]
    orders = rotations(item.options) if is_rotated else [LETTERS[: len(item.options)]]
    for turn, order in enumerate(orders):
        text = "\n\n".join([*solved, _worded(item, order, protocol)])
        yield Wording(turn, order, text, [example.example_id for example in examples])


def _worded(asked: Item | Example, order: str, protocol: Protocol) -> str:
    kind = protocol.multi if asked.format == "multi_choice" else protocol.single
    listed = "\n".join(f"{LETTERS[at]}. {asked.options[LETTERS.index(letter)]}" for at, letter in enumerate(order))
    return fill(protocol.prompt, kind=kind, question=asked.question, options=listed)


def _solved(example: Example, protocol: Protocol) -> str:
    """Worded as the item is, and continued as the model should continue."""
    prompt = _worded(example, LETTERS[: len(example.options)], protocol)
    answer = fill(protocol.example_answer, answer=example.answer, explanation=example.explanation or "").strip()
    if protocol.prompt.endswith(":"):
        return f"{prompt} {answer}"
    return prompt + answer if _CUE.search(protocol.prompt) else f"{prompt}\n{answer}"


def _open_wordings(items: list[Item], settings: dict[str, Any]) -> Iterator[Wording]:
    """The tasks of one case get the same joint prompt, and an identical request is only ever made once."""
    questions = [question_of(item.question, item.hints) for item in items]
    asked_of: dict[str, set[str | None]] = {}
    for question in questions:
        asked_of.setdefault(question.text, set()).add(question.asks_for)
    for item, question in zip(items, questions, strict=True):
        shares_its_case = question.asks_for in _JOINT_FIELDS and len(asked_of[question.text] & {*_JOINT_FIELDS}) > 1
        prompt = fill(
            settings["prompts"]["joint" if settings["joint"] and shares_its_case else item.format],
            question=question.text,
            asks_for=question.asks_for or open_formats()[item.format].asks_for,
            entity_types="、".join(question.entity_types) or "不限",
        )
        yield Wording(0, "", prompt, [])
