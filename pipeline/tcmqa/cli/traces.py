"""A trace, for reading."""

import json
from collections import Counter
from itertools import groupby
from typing import Any

from tcmqa.cli.common import clipped, printed_at, say, show_records, show_table
from tcmqa.core.text.letters import LETTERS, key_text

_SHOWN = 10


def show_trace(found: dict[str, Any]) -> None:
    if found["release"]["is_partial"]:
        say(f"PARTIAL RUN (--limit {found['release']['item_limit']})", "bold yellow")
    if found["kind"] == "item":
        _show_item(found)
        return
    if found["kind"] == "example":
        _show_example(found["example"])
        return
    if found["kind"] == "rejection":
        rejected = found["rejection"]
        say(f"Rejected at {printed_at(rejected)}: {rejected['reason']}\n\n{rejected['text']}")
        say(f"Key: {rejected['answer'] or 'none was read'}")
        return
    if model := found["model"]:
        names = ("name", "adapter", "adapter_revision", "engine", "revision", "dtype", "status", "reason")
        described = ", ".join(f"{name} {model[name]}" for name in names if model.get(name))
        say(f"Model {model['model']}: {described}")
    if len(found.get("headlines", ())) > 1:
        _show_numbers("Its headline numbers; the first is traced below", found["headlines"])
    if "metric" in found:
        _show_number(found)


def _show_number(found: dict[str, Any]) -> None:
    metric = found["metric"]
    interval = f" (95%: {metric['ci_low']:.4f} to {metric['ci_high']:.4f})" if metric["ci_low"] is not None else ""
    where = ", ".join(f"{name} {metric[name]}" for name in ("task", "protocol", "slice") if metric[name])
    say(f"{metric['metric_id']}: {metric['metric']} = {_exact(metric['value'], 6)}{interval}; {where}", "bold")
    again = "nothing" if found["recomputed"] is None else _exact(found["recomputed"], 6)
    say(f"{metric['description']}. Its rows, {metric['n']:,} in all, give {again}.\nSignature: {metric['signature']}")
    for kind, settings in found["settings"].get("asked", {}).items():
        say(f"Settings for {kind} items: {json.dumps(settings, ensure_ascii=False)}")
    if asked := found["first_prompt"]:
        _show_prompt(asked, f"Prompt of item {asked['item_id']}")
    if found["parts"]:
        _show_numbers(f"Computed from {len(found['parts'])} numbers", found["parts"][: 3 * _SHOWN])
    if counted := [row for row in found["counted"] if "question" in row]:
        more = f"; the first {_SHOWN} (--json gives all)" if len(counted) > _SHOWN else ""
        columns = ["item id", "value", "key", "raw reply", "question", "printed at"]
        show_table(f"Counted: {len(counted):,}{more}", columns, map(_counted_row, counted[:_SHOWN]))
    if hits := found["overlaps"]:
        show_records(
            f"In the training data: {len(hits):,}", ["item_id", "model", "path", "line", "kind"], hits[:_SHOWN]
        )
    if metric["basis"] == "spending":
        rows = ([f"replies/{row['detail']}", _exact(row["value"], 6)] for row in found["counted"])
        show_table("Added up from", ["file", metric["measure"]], rows)
        return
    left = found["left_out"]
    reasons = Counter(item["reason"] for item in left["items"]) + Counter({"rejected records": len(left["rejected"])})
    say("\nLeft out: " + (", ".join(f"{reason}: {count:,}" for reason, count in reasons.items()) or "nothing"), "bold")
    for item in [item for item in left["items"] if item["reason"] not in ("beyond the limit", "not in its sample")][
        :_SHOWN
    ]:
        say(f"  {item['item_id']}  {item['reason']}")
    for rejected in left["rejected"][:_SHOWN]:
        say(f"  {printed_at(rejected)}  {rejected['reason']}")
    for decision in left["decisions"][:_SHOWN]:
        say(f"  decision on {decision['item_id']}: {_decision(decision)}")
    say("\nSources", "bold")
    for source in found["sources"]:
        say(f"  {source['path']}: {source['items']:,} items, pages {_ranges(source['pages']) or 'all'}")
        say(f"    sha256 {source['sha256']}")
    for source in found["example_sources"]:
        say(f"  {source['path']}: {source['examples']:,} examples, pages {_ranges(source['pages'])}")
        say(f"    sha256 {source['sha256']}")


def _show_prompt(asked: dict[str, Any], title: str) -> None:
    say(f"\n{title}", "bold")
    if asked["system"]:
        say(f"System message: {asked['system']}")
    say(asked["prompt"])
    for position, example in enumerate(asked["examples"], 1):
        say(f"  example {position}: {example['example_id']}, printed at {printed_at(example)}", "dim")


def _show_example(example: dict[str, Any]) -> None:
    say(f"Example {example['example_id']}: for `shots`, and never scored", "bold")
    _show_question(example)
    say(f"Printed at {printed_at(example)}\n  sha256 {example['sha256']}")


def _show_question(asked: dict[str, Any]) -> None:
    say(asked["question"])
    for letter, text in zip(LETTERS, asked["options"], strict=False):
        say(f"  {letter}. {text}")
    say(f"Key: {key_text(asked['answer'], asked.get('also_right', ''))}")


def _exact(value: float, digits: int) -> str:
    """A count in full, however large."""
    return f"{value:.0f}" if float(value).is_integer() else f"{value:.{digits}g}"


def _counted_row(row: dict[str, Any]) -> list[object]:
    own = [reply for reply in row["replies"] if _asker(reply) == _asker(row["replies"][0])]
    reply = " | ".join(clipped(reply["output"], max(24 // len(own), 4)) for reply in own) or clipped(row["detail"], 24)
    key, question = clipped(row["answer"], 16), clipped(row["question"], 20)
    return [row["item_id"], _exact(row["value"], 3), key, reply, question, printed_at(row["places"][0])]


def _asker(reply: dict[str, Any]) -> tuple[str, str, int]:
    return reply["model"], reply["protocol"], reply["rotation"]


def _show_numbers(title: str, numbers: list[dict[str, Any]]) -> None:
    names = ["metric_id", "model", "protocol", "task", "metric"]
    show_table(title, [*names, "value"], ([*(row[name] for name in names), f"{row['value']:.4g}"] for row in numbers))


def _show_item(found: dict[str, Any]) -> None:
    item = found["item"]
    say(f"Item {item['item_id']}: task {item['task']}, {item['format']}, {item['status']}", "bold")
    if item["repaired"]:
        say("! repaired by the maintainer, from text that was left out", "yellow")
    _show_question(item)
    for doubt in item["doubts"]:
        say(f"! held: {doubt}", "yellow")
    for warning in item["warnings"]:
        say(f"! {warning}", "yellow")
    if item["derived_from"]:
        say(f"! built from item {item['derived_from']}", "yellow")
    for decision in found["decisions"]:
        say(f"Decision: {_decision(decision)}")
    _show_validity(found)
    say("\nPrinted at", "bold")
    for copy in found["copies"]:
        how = [copy["extractor"], "OCR" if copy["ocr"] else None, copy["merged"] and f"{copy['merged']} copy"]
        say(f"  {printed_at(copy)} ({', '.join(filter(None, how))})\n    sha256 {copy['sha256']}")
        answer_place = f"{copy['answer_path']} p.{copy['answer_page']} l.{copy['answer_line']}"
        given = f"at {answer_place}" if copy["answer_path"] else "given by the maintainer"
        say(f"    answer {clipped(copy['printed_answer'])} {given}")
        for doubt in copy["doubts"]:
            say(f"    doubted: {doubt}", "yellow")
    for asked in found["prompts"]:
        if not asked["rotation"]:
            _show_prompt(asked, f"Prompt under {asked['protocol']}")
    if found["replies"]:
        columns = ["model", "protocol", "sample", "raw reply", "read as", "score"]
        show_table("Replies", columns, map(_reply_row, found["replies"]))
    if found["responses"]:
        show_records("Responses", ["practitioner", "answer", "difficulty", "seconds", "flagged"], found["responses"])


def _show_validity(found: dict[str, Any]) -> None:
    if tags := found["item"]["tags"]:
        say("Tags: " + ", ".join(f"{name} = {text}" for name, text in tags.items()))
    for suspect in found["suspects"]:
        chosen = f"{suspect['agreeing']} of {suspect['voices']} able voices choose {suspect['answer']}"
        say(f"Key audit: {chosen}; suspect number {suspect['rank']:,}", "yellow" if suspect["is_top"] else "")
    for quality in found["item_quality"]:
        told = [f"difficulty {quality['difficulty']:.2f}"]
        told += [] if quality["discrimination"] is None else [f"discrimination {quality['discrimination']:z.2f}"]
        told += [f"nobody chose {', '.join(quality['unchosen'])}"] if quality["unchosen"] else []
        say(f"Over {quality['models']} models: {'; '.join(told)}")
    for hit in found["overlaps"][:_SHOWN]:
        say(f"In the training data of {hit['model']}: {hit['path']}, line {hit['line']}", "yellow")


def _reply_row(reply: dict[str, Any]) -> list[object]:
    scores = reply["scores"]
    score = scores.get("accuracy", scores.get("f1"))
    sample = None
    if reply["samples"] > 1:
        sample, score = reply["sample"], None if score is None else f"mean {score:.3g}"
    return [
        reply["model"],
        reply["protocol"],
        sample,
        clipped(reply["output"], 60),
        clipped(reply["read_as"], 24),
        score,
    ]


def _decision(decision: dict[str, Any]) -> str:
    changes = [f"key {key_text(decision['answer'], decision.get('also_right', ''))}"] if decision["answer"] else []
    if decision["corrects_text"]:
        changes.append("text")
    if other := decision.get("other_id"):
        changes.append(
            f"{'of' if decision['action'] == 'repair' else 'with' if decision['action'] == 'merge' else 'from'} {other}"
        )
    what = f"{decision['action']} {' and '.join(changes)}".strip()
    defect = f" ({decision['defect']})" if decision.get("defect") else ""
    return f"{what}{defect}, because: {decision['reason']}"


def _ranges(pages: list[int]) -> str:
    runs = [[page for _, page in run] for _, run in groupby(enumerate(pages), lambda entry: entry[1] - entry[0])]
    return ", ".join(str(run[0]) if len(run) == 1 else f"{run[0]}-{run[-1]}" for run in runs)
