import runpy
import shutil

import datasets
import pytest

from support import bank, configure, items, publish, recorded
from tcmqa.errors import UsageError
from tcmqa.web.export import export_release

SCORES = """
    SELECT model, protocol, task, metric, slice, round(value, 9) AS value, n FROM metrics
    WHERE slice NOT LIKE 'source=%' AND metric != 'first_token_is_letter' ORDER BY ALL
"""


def test_an_export_loads_as_a_dataset_and_reads_back_with_the_same_scores(simulated, root, tmp_path):
    open_items = bank(
        simulated,
        [{"id": "l", "format": "open_label", "asks_for": "治法", "question": "病案", "answer": ["疏肝"]}],
        "open.jsonl",
    )
    copies = [
        {"id": "copy-q7", "output": "B", "logprobs": {"B": -0.2}},
        {"id": open_items[0]["id"], "output": "治法：疏肝"},
    ]
    recorded(simulated, "shuffled", copies)
    results, folder = publish(simulated), tmp_path / "export"
    export_release(results, folder)
    scored = results.value("SELECT count(*) FROM items WHERE scored")
    assert len(datasets.load_dataset(str(folder), split="test", cache_dir=str(tmp_path / "cache"))) == scored
    assert (
        len(datasets.load_dataset(str(folder), "outputs-shuffled", split="test", cache_dir=str(tmp_path / "cache")))
        == 2
    )
    assert {path.suffix for path in folder.glob("tables/leaderboard.*")} == {".csv", ".md", ".tex"}
    shutil.copytree(folder, root / "sources" / "export")
    assert publish(root).value("SELECT count(*) FROM item_sources") == scored
    assert publish(folder).rows(SCORES) == results.rows(SCORES)
    with pytest.raises(UsageError):
        export_release(results, simulated)


def test_restricted_text_is_left_out_and_cells_are_never_formulas(root, tmp_path):
    private = bank(root, [items(1)[0] | {"id": "p", "question": "不可转载的题目"}], "private.jsonl")
    bank(root, [items(1, seed=2)[0] | {"subject": "=HYPERLINK(1)"}])
    configure(root, '[sources."private.jsonl"]\nredistribute = false\n[sources."bank.jsonl"]\nlicense = "CC BY 4.0"')
    recorded(root, "m", [{"id": "p", "output": f"A. {private[0]['options'][0]}"}, {"id": "q0", "output": "A"}])
    folder = tmp_path / "export"
    assert export_release(publish(root), folder) == 1
    text = "".join(path.read_text(encoding="utf-8") for path in folder.rglob("*.*") if path.suffix != ".parquet")
    text += "".join(
        str(datasets.Dataset.from_parquet(str(path), cache_dir=str(tmp_path / "cache")).to_list())
        for path in folder.rglob("*.parquet")
    )
    assert "不可转载" not in text
    assert private[0]["options"][0] not in text
    assert "CC BY 4.0" in (folder / "README.md").read_text(encoding="utf-8")
    assert "'=HYPERLINK" in (folder / "tables" / "by_subject.csv").read_text(encoding="utf-8")


def test_the_lm_eval_task_is_run_with_thinking_off(root, tmp_path, caplog):
    bank(root, items(2))
    export_release(publish(root), tmp_path / "export")
    assert "pretrained=NAME,enable_thinking=False" in (tmp_path / "export" / "README.md").read_text(encoding="utf-8")
    task = runpy.run_path(str(tmp_path / "export" / "lm_eval" / "tcmqa_task.py"))
    item = task["load"](pretrained="m", enable_thinking=False)["test"][0]
    assert (task["scan"](item, [item["answer"]]), caplog.text) == ({"acc": 1}, "")
    task["load"](pretrained="m")
    assert "enable_thinking=False" in caplog.text
    with pytest.raises(ValueError, match="thinks instead of answering"):
        task["scan"](item, ["<think>\nOkay"])
