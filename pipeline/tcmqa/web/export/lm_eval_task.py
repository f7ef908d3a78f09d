"""The choice items as tasks for lm-evaluation-harness, with our prompts and our scan."""

import json
from pathlib import Path

import jinja2
import pyarrow as pa

from tcmqa.core.text.thoughts import MARKERS
from tcmqa.evaluation.predictions.prompts import choice_wordings
from tcmqa.release.results import Results


def write_lm_eval_task(results: Results, corpus: pa.Table, folder: Path, templates: jinja2.Environment) -> bool:
    """False if there is no choice item to export."""
    items = {item["id"]: item for item in corpus.to_pylist() if item["options"]}
    if not items:
        return False
    folder.mkdir()
    settings = results.settings["protocols"]["tcmqa"]
    with (folder / "items.jsonl").open("w", encoding="utf-8") as file:
        for item in items.values():
            (asked,) = choice_wordings(item["question"], item["options"], item["format"], settings, "tcmqa")
            row = {"id": item["id"], "prompt": asked.text, "letters": [*asked.option_order], "answer": item["answer"]}
            print(json.dumps(row, ensure_ascii=False), file=file)
    code = templates.get_template("tcmqa_task.py.txt").render(settings, openings=[opening for opening, _ in MARKERS])
    (folder / "tcmqa_task.py").write_text(code, encoding="utf-8")
    has_single = any(len(item["answer"]) == 1 for item in items.values())
    for name in ["tcmqa", "tcmqa_logprob"] if has_single else ["tcmqa"]:
        (folder / f"{name}.yaml").write_text(templates.get_template(f"{name}.yaml").render(settings), encoding="utf-8")
    return True
