"""Which numbers moved between two releases, and why."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from tcmqa.core.config.settings import PRACTITIONERS
from tcmqa.core.storage.last_release import ITEMS
from tcmqa.core.text.letters import remap
from tcmqa.release.costs import BASES, cost_changes
from tcmqa.release.release_warnings import first_few
from tcmqa.release.results import PREDICTIONS, ResultRow, Results
from tcmqa.release.score_changes import KEY_COLUMNS, Splitter
from tcmqa_schemas.overlaps import SKIPPED

_ITEMS = f"""
    SELECT item_id, item_id AS own_id, status, scored, repaired, {KEY_COLUMNS},
        md5(question || array_to_string(options, '|')) AS text,
        list_sort(list_distinct(list(item_sources.task))) AS tasks
    FROM {ITEMS} items JOIN item_sources USING (item_id) GROUP BY ALL
"""
# Parts of a signature whose change another cause names.
_NAMED_ELSEWHERE = ("revision", "dtype", "engine", "setup", "asked", "bootstrap", "sent", "mixed", "replies")
_REPLIES = f"""
    SELECT concat_ws('/', item_id, protocol, rotation, sample) AS asked, output FROM {PREDICTIONS} WHERE model = ?
"""
_SLICES_FROM_RESPONSES = ("subset", "hard_subset", "domain", "consensus", "difficulty", "named", "unsuspected")
_SLICES_FROM_MODELS = ("common", "seen", "unseen", "unsuspected", "alarm")


@dataclass
class Cause:
    what: str
    model: str | None = None  # None: it bears on every model
    tasks: set[str] | None = None  # likewise
    items: list[str] = field(default_factory=list)
    is_of_cost: bool = False  # it bears on no score


@dataclass
class Comparison:
    causes: list[Cause]
    # Each has `before` and `after`, of which one is None if it came or went; `why`, the causes that may bear on it;
    # and for a score, `split`: how much of its change is due to what.
    numbers: list[ResultRow]


def compare(before: Results, after: Results) -> Comparison:
    causes = [*_item_causes(before, after), *_model_causes(before, after), *_other_causes(before, after)]
    causes += [Cause(f"{model}: {what}", model, is_of_cost=True) for model, what in cost_changes(before, after)]
    old, new = ({row["metric_id"]: row for row in results.rows("FROM numbers")} for results in (before, after))
    moved, splitter = [], Splitter(before, after)
    for metric_id, row in (old | new).items():
        values: list[Any] = [side[metric_id]["value"] if metric_id in side else None for side in (old, new)]
        if None in values or abs(values[0] - values[1]) > 1e-12:
            named = {name: row[name] for name in ("metric_id", "model", "protocol", "task", "metric", "slice")}
            why = [cause.what for cause in causes if _bears_on(cause, row)]
            split = None if None in values else splitter.split(old[metric_id], row)
            moved.append(named | {"before": values[0], "after": values[1], "why": why, "split": split})
    return Comparison(causes, moved)


def _bears_on(cause: Cause, number: dict[str, Any]) -> bool:
    if cause.is_of_cost and number["basis"] not in BASES:
        return False
    if cause.tasks is not None and number["task"] not in {*cause.tasks, "all", "all tasks"}:
        return False
    if cause.model == PRACTITIONERS:
        return bool(number["model"] == PRACTITIONERS or number["item_slice"].startswith(_SLICES_FROM_RESPONSES))
    is_relative = number["metric"].startswith(("rank", "holm"))
    is_relative |= number["item_slice"].startswith(_SLICES_FROM_MODELS) or number["basis"] in ("audit", "quality")
    is_relative |= number["metric"] == "detectable_difference"
    return cause.model is None or is_relative or cause.model in (number["model"], number["other_model"])


def _item_causes(before: Results, after: Results) -> Iterator[Cause]:
    old, new = ({row["item_id"]: row for row in results.rows(_ITEMS)} for results in (before, after))
    changes: dict[str, list[dict[str, Any]]] = {}
    carried = set()
    for was in _in_later_terms(list(old.values()), after):
        now = new.get(was["item_id"])
        carried.add(was["item_id"])
        is_merged = was["own_id"] != was["item_id"] and was["item_id"] in old
        for change in ["merged into another"] if is_merged else _changes(was, now):
            changes.setdefault(change, []).append(now or was)
    merged_before = {row["alias_id"] for row in before.rows("FROM aliases")}
    for item_id, item in new.items():
        if item_id not in carried:
            how = "parted from another" if item_id in merged_before else "repaired" if item["repaired"] else "added"
            changes.setdefault(how, []).append(item)
    for change, items in changes.items():
        if items:
            tasks = {task for item in items for task in item["tasks"]}
            noun = "item" if len(items) == 1 else "items"
            yield Cause(f"{len(items)} {noun} {change}", None, tasks, sorted(item["item_id"] for item in items))


def _in_later_terms(rows: list[ResultRow], after: Results) -> Iterator[ResultRow]:
    """Each with the `item_id` and the `answer` letters that the later release has for them."""
    aliases = {row["alias_id"]: row for row in after.rows("FROM aliases")}
    for row in rows:
        if not (alias := aliases.get(row["item_id"])):
            yield row
            continue
        has_letters = row["answer"] and alias["option_order"]
        answer = remap(row["answer"], alias["option_order"]) if has_letters else row["answer"]
        yield row | {"item_id": alias["item_id"], "answer": answer}


def _changes(was: dict[str, Any], now: dict[str, Any] | None) -> Iterator[str]:
    if now is None:
        yield "removed"
        return
    if now["status"] != was["status"]:
        yield {"kept": "restored", "conflict": "now in conflict"}.get(now["status"], now["status"])
    if now["text"] != was["text"]:
        yield "with corrected or merged text"
    if (now["answer"], now["is_either"]) != (was["answer"], was["is_either"]):
        yield "with a corrected key"
    if now["tasks"] != was["tasks"]:
        yield "moved to another task"


def _model_causes(before: Results, after: Results) -> Iterator[Cause]:
    old, new = ({row["model"]: row for row in results.rows("FROM models")} for results in (before, after))
    for model in sorted(old | new):
        if model not in old or model not in new:
            yield Cause(f"model {model} {'added' if model in new else 'removed'}", model)
            continue
        names = ("name", "revision", "adapter", "adapter_revision", "engine", "dtype", "status")
        was, now = ({name: side[model].get(name) for name in names} for side in (old, new))
        changed = list(_differences(was, now))
        changed += _differences(_signed_settings(before, model), _signed_settings(after, model))
        yield from (Cause(f"{model}: {change}", model) for change in changed)
        if _recorded_files(before, model) != _recorded_files(after, model):
            yield Cause(f"{model}: its files of recorded replies changed", model)
        if _training_files(before, model) != _training_files(after, model):
            yield Cause(f"{model}: its training data changed", model)
        if differing := _changed_replies(before, after, model):
            yield Cause(f"{model}: {differing} replies differ", model)


def _signed_settings(results: Results, model: str) -> dict[str, Any]:
    """By protocol."""
    rows = results.rows("FROM signatures WHERE model = ?", model)
    settings = {row["protocol"]: json.loads(row["settings"]) for row in rows}
    for signed in settings.values():
        signed["settings"] = signed.pop("model", {}).get("settings")
        for name in _NAMED_ELSEWHERE:
            signed.pop(name, None)
    return settings


def _recorded_files(results: Results, model: str) -> set[str]:
    rows = results.rows("FROM signatures WHERE model = ?", model)
    return {sha256 for row in rows for sha256 in json.loads(row["settings"]).get("replies", ())}


def _training_files(results: Results, model: str) -> list[ResultRow]:
    query = "SELECT path, sha256 FROM training_files WHERE model = ? AND status != ? ORDER BY ALL"
    return results.rows(query, model, SKIPPED) if results.has_table("training_files") else []


def _changed_replies(before: Results, after: Results, model: str) -> int:
    old, new = (results.arrow(_REPLIES, model) for results in (before, after))
    both = old.join(new, "asked", join_type="inner", right_suffix="_now")
    return sum(was != now for was, now in zip(both["output"].to_pylist(), both["output_now"].to_pylist(), strict=True))


def _run_settings(results: Results) -> dict[str, Any]:
    left_out = ("report", "rules", "reading_rules", "audit_rules", "number_plan")
    return {name: value for name, value in results.settings.items() if name not in left_out} | {
        "protocols": results.protocols.in_full(),  # with the defaults of settings that an older release lacks
        "limit": results.info["item_limit"],
        "tcmqa version": results.info["tcmqa_version"],
        "synonyms": len(results.settings["rules"]["synonyms"]),
    }


def _other_causes(before: Results, after: Results) -> Iterator[Cause]:
    def on_both_sides(query: str) -> list[set[tuple[Any, ...]]]:
        return [{tuple(row.values()) for row in side.rows(query)} for side in (before, after)]

    yield from (Cause(f"setting {change}") for change in _differences(_run_settings(before), _run_settings(after)))
    if before.settings.get("reading_rules") != after.settings.get("reading_rules"):
        yield Cause("the rules for reading replies changed")
    if before.settings.get("number_plan") != after.settings.get("number_plan"):
        yield Cause("they publish different kinds of number")
    elif before.settings.get("audit_rules") != after.settings.get("audit_rules"):
        yield Cause("the rules of the key audit changed")
    query = "SELECT item_id, practitioner, answer, difficulty, domains::TEXT FROM responses"
    old = {tuple(row.values()) for row in _in_later_terms(before.rows(query), after)}
    new = {tuple(row.values()) for row in after.rows(query)}
    if old != new:
        yield Cause(f"responses: {len(new - old)} new, {len(old - new)} gone", PRACTITIONERS)
    old, new = on_both_sides("SELECT path, sha256 FROM documents")
    if changed := sorted({path for path, _ in old ^ new}):
        yield Cause(f"sources changed: {first_few(changed, 5)}")
    if before.rows("FROM hard_subsets ORDER BY task") != after.rows("FROM hard_subsets ORDER BY task"):
        yield Cause("hard subsets changed")
    if before.rows("FROM checks ORDER BY ALL") != after.rows("FROM checks ORDER BY ALL"):
        yield Cause("extraction checks changed", tasks=set())


def _differences(old: Any, new: Any, path: str = "") -> Iterator[str]:
    if isinstance(old, dict) and isinstance(new, dict):
        for name in sorted(old | new):
            yield from _differences(old.get(name), new.get(name), f"{path}.{name}".lstrip("."))
    elif old != new:
        yield f"{path}: {_short(old)} → {_short(new)}"


def _short(value: Any) -> str:
    if value is None:
        return "none"
    text = "set" if isinstance(value, dict) else str(value).replace("\n", " ")
    return text if len(text) <= 40 else text[:39] + "…"
