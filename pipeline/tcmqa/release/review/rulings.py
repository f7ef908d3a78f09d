"""From what a person says of a queue's entry, to entries of decisions.toml."""

from collections.abc import Sequence
from typing import Any, Literal

from tcmqa.core.config.sections import Settings
from tcmqa.core.text.letters import LETTERS, parse_letters
from tcmqa.core.text.normal_forms import comparable
from tcmqa.corpus.decision_batches import OutOfDateError, add_batch
from tcmqa.corpus.decisions import Decision, Decisions, Defect, Entry, LeftOutDecision, PageCheck, PairDecision
from tcmqa.corpus.distinct import KEYS_DIFFER, corrected_answer
from tcmqa.corpus.repairs import repaired_record
from tcmqa.corpus.valid_record import ValidRecord
from tcmqa.errors import UsageError
from tcmqa.release.results import ResultRow
from tcmqa.release.review.queue import CHECK, ITEM, LEFT_OUT, PAIR, Queue, QueueEntry, place_of
from tcmqa.release.review.standing import Standing

Action = Literal["keep", "exclude", "correct", "repair", "dismiss", "merge", "separate", "ok", "wrong"]
ACTIONS: dict[str, tuple[Action, ...]] = {
    ITEM: ("keep", "exclude", "correct", "separate"),
    PAIR: ("merge", "separate"),
    CHECK: ("ok", "wrong"),
    LEFT_OUT: ("repair", "dismiss"),
}
NO_REASON_GIVEN = "decided in review"


class Ruling(Settings):
    entry: str
    action: Action
    state: str | None = None  # of the entry, as its author saw it
    reason: str = ""
    defect: Defect | None = None
    answer: str | None = None
    is_either: bool = False  # any one of the answer's letters is right
    question: str | None = None
    options: list[str] | None = None  # all of them, as edited
    other: str | None = None  # of a pair, the item that stays; of an item, the id to part from it


def record(queue: Queue, rulings: Sequence[Ruling]) -> str:
    """All or none. Returns the batch by which they can be undone."""

    def entries(decisions: Decisions) -> list[Entry]:
        standing = queue.standing(decisions)
        return [entry_for(queue, standing, ruling) for ruling in rulings]

    return add_batch(queue.subjects.project, entries)


def entry_for(queue: Queue, standing: Standing, ruling: Ruling) -> Entry:
    entry = queue.entry(ruling.entry)
    if ruling.state not in (None, queue.state_of(entry, standing)):
        raise OutOfDateError("it has changed or been decided since it was shown")
    if ruling.action not in ACTIONS[entry.subject]:
        raise UsageError(f"{entry.entry_id} cannot take the verdict {ruling.action}")
    reason = ruling.reason.strip() or NO_REASON_GIVEN
    if entry.subject == LEFT_OUT:
        return _on_left_out(queue, entry, ruling, reason)
    if entry.subject == CHECK:
        if entry.item_ids[0] not in standing.checks:  # hand-picked ones would bias the error rate
            raise UsageError(
                f'"{entry.item_ids[0]}" is not one item of the sample; draw one with `tcmqa review sample`'
            )
        verdict: Literal["ok", "wrong"] = "ok" if ruling.action == "ok" else "wrong"
        return PageCheck(
            item=standing.checks[entry.item_ids[0]].item, verdict=verdict, note=ruling.reason.strip() or None
        )
    if ruling.action == "merge" and (excluded := next(filter(standing.is_excluded, entry.item_ids), None)):
        raise UsageError(f"item {excluded} is excluded, and the merged item would be too; keep it first")
    if ruling.action in ("merge", "separate"):
        return _on_pair(queue, entry, ruling, reason)
    return _on_item(queue, queue.subjects.items[entry.entry_id], ruling, reason)


def _on_pair(queue: Queue, entry: QueueEntry, ruling: Ruling, reason: str) -> PairDecision:
    ids = sorted(entry.item_ids, key=lambda item_id: item_id != ruling.other)
    if entry.subject == ITEM:
        if ruling.other in (None, entry.entry_id) or ruling.other not in queue.subjects.current:
            raise UsageError("say which id to part from it")
        ids.append(str(ruling.other))
    if derived := [item_id for item_id in entry.item_ids if queue.subjects.items[item_id]["derived_from"]]:
        raise UsageError(f"item {derived[0]} is built from another item, and cannot be merged")
    return PairDecision(items=ids, action="merge" if ruling.action == "merge" else "separate", reason=reason)


def _key(ruling: Ruling) -> dict[str, Any]:
    if not ruling.is_either:
        return {"answer": ruling.answer.strip()} if ruling.answer and ruling.answer.strip() else {}
    letters = parse_letters((ruling.answer or "").replace("或", " ").replace(" or ", " "))
    if not letters or len(letters) < 2:
        raise UsageError("give two or more letters, any one of which is right")
    return {"answer": letters[0], "also_right": letters[1:]}


def _on_left_out(queue: Queue, entry: QueueEntry, ruling: Ruling, reason: str) -> LeftOutDecision:
    left_out = queue.subjects.left_out[entry.entry_id]
    about: dict[str, Any] = {
        "id": entry.entry_id,
        "place": place_of(left_out),
        "reason": reason,
        "defect": ruling.defect,
    }
    if ruling.action == "dismiss":
        return LeftOutDecision(action="dismiss", **about)
    question, key = (ruling.question or "").strip(), _key(ruling)
    if not question or not key:
        raise UsageError("it has no answer" if question else "it has no question")
    options = [option.strip() for option in ruling.options or ()]
    repair = LeftOutDecision(action="repair", question=question, options=options, **key, **about)
    repaired_record(
        ValidRecord(left_out.document_id, 0, 0, "", format=left_out.format), repair
    )  # or it would fail the run
    return repair


def _on_item(queue: Queue, item: ResultRow, ruling: Ruling, reason: str) -> Decision:
    """Letters are those that the item shows."""
    item_id, action = item["item_id"], ruling.action
    is_disputed = item["status"] == "conflict" or KEYS_DIFFER in item["doubts"]
    changes: dict[str, Any] = {}
    if action == "correct":
        if item["derived_from"]:
            raise UsageError(
                f"item {item_id} is built from item {item['derived_from']}; correct that one, or exclude this one"
            )
        changes = _text_changes(item, ruling) | _checked_key(item, ruling)
        if not changes and not (ruling.question or ruling.options):
            raise UsageError("say what to correct: --answer, --question or --option")
    if action != "exclude" and is_disputed and not changes:  # so that the file says which key was chosen
        changes = {"answer": item["answer"], "also_right": item["also_right"]}
    known = {} if action == "exclude" else {"keys": item["printed_keys"], "doubts": item["printed_doubts"]}
    return Decision(
        item=item_id,
        action="exclude" if action == "exclude" else "correct" if changes else "keep",
        reason=reason,
        defect=ruling.defect,
        flags=len(queue.subjects.flags[item_id]),
        **changes,
        **known,
    )


def _checked_key(item: ResultRow, ruling: Ruling) -> dict[str, Any]:
    key, letters = _key(ruling), LETTERS[: len(item["options"])]
    if key and not (
        corrected_answer(item["format"], key["answer"], letters) and set(key.get("also_right", "")) <= set(letters)
    ):
        raise UsageError(f'"{ruling.answer}" cannot be the answer of an item with the options {", ".join(letters)}')
    return key | {"answer": parse_letters(key["answer"])} if key and letters else key


def _text_changes(item: ResultRow, ruling: Ruling) -> dict[str, Any]:
    options = [option.strip() for option in ruling.options or item["options"]]
    if len(options) != len(item["options"]):
        raise UsageError(
            f"item {item['item_id']} has {len(item['options'])} options, and a correction cannot change their number"
        )
    if not all(options):
        raise UsageError(f"option {LETTERS[options.index('')]} is empty")
    before, after = (list(map(comparable, listed)) for listed in (item["options"], options))
    if before != after and sorted(before) == sorted(after):
        raise UsageError("its options only change places, but an item keeps its order; give the right letter instead")
    if ruling.question is not None and not ruling.question.strip():
        raise UsageError("it has no question")
    question = (ruling.question or item["question"]).strip()
    edited = {
        letter: new for letter, new, old in zip(LETTERS, options, item["options"], strict=False) if new != old.strip()
    }
    changes = {"question": question if question != item["question"].strip() else None, "options": edited}
    return {name: value for name, value in changes.items() if value}
