"""The choice items as tasks for lm-evaluation-harness, with our prompts and our scan."""

import json
from pathlib import Path

import jinja2

from tcmqa.core.storage.last_release import ITEMS
from tcmqa.core.text.thoughts import MARKERS
from tcmqa.evaluation.predictions.prompts import choice_wordings
from tcmqa.evaluation.predictions.shots import Shots
from tcmqa.release import public
from tcmqa.release.results import Results
from tcmqa_schemas.corpus import Example, Item
from tcmqa_schemas.tables import as_records


def write_lm_eval_task(results: Results, folder: Path, templates: jinja2.Environment) -> bool:
    """False if there is no choice item to export, or its prompt would show a closed source's examples."""
    query = f"""
        FROM {ITEMS} WHERE scored AND item_id IN (SELECT item_id FROM {public.ITEMS} WHERE len(options) > 0)
        ORDER BY task, item_id
    """
    items, protocol = as_records(Item, results.arrow(query)), results.protocols.tcmqa
    pool = as_records(Example, results.arrow("FROM examples")) if protocol.shots else []
    if not items or len(pool) < protocol.shots or (protocol.shots and public.has_closed_examples(results)):
        return False
    folder.mkdir()
    settings, shots = protocol.model_dump(), Shots(pool, protocol.shots, protocol.seed)
    with (folder / "items.jsonl").open("w", encoding="utf-8") as file:
        for item in items:
            (asked,) = choice_wordings(item, protocol, shots)
            row = {"id": item.item_id, "prompt": asked.text, "letters": [*asked.option_order], "answer": item.answer}
            row["also_right"] = item.also_right
            print(json.dumps(row, ensure_ascii=False), file=file)
    code = templates.get_template("tcmqa_task.py.txt").render(settings, openings=[opening for opening, _ in MARKERS])
    (folder / "tcmqa_task.py").write_text(code, encoding="utf-8")
    has_single = any(len(item.answer) == 1 for item in items)
    settings["has_either"] = any(item.also_right for item in items)
    for name in ["tcmqa", "tcmqa_logprob"] if has_single else ["tcmqa"]:
        (folder / f"{name}.yaml").write_text(templates.get_template(f"{name}.yaml").render(settings), encoding="utf-8")
    return True
