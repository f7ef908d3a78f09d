"""Replies and responses reach the item that they are about, or are reported."""

import math

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from cabinet import cabinet, drawer, ranked, score
from support import ORGANS, bank, configure, metric, publish, recorded, write_jsonl
from tcmqa.core.project import Project
from tcmqa.corpus.all_items import corpus
from tcmqa.errors import TcmqaError
from tcmqa.evaluation.predictions.stored_replies import predictions, stored_replies
from tcmqa.readers.documents.catalogue import source_files
from tcmqa.release.release_warnings import model_warnings
from tcmqa.study.responses import response_files, responses


def perfect(listed, *columns):
    return [{name: item[name] for name in ("id", *columns)} | {"output": item["answer"]} for item in listed]


def renumber(root, listed):
    bank(root, [item | {"id": f"d{at}"} for at, item in enumerate(listed)])


def kinds_of_problem(results):
    return results.value("SELECT list(kind ORDER BY line) FROM problems") or []


@pytest.mark.parametrize("columns", [["question"], ["question", "options"]])
def test_a_renumbered_bank_is_joined_by_question(root, columns):
    listed = cabinet(root)
    recorded(root, "m", perfect(listed, *columns))
    given = [row | {"practitioner": "p", "answer": row["output"]} for row in perfect(listed, *columns)]
    write_jsonl(root / "responses" / "r.jsonl", given)
    renumber(root, listed[1:][::-1])
    results = publish(root)
    assert ranked(results, "m") == metric(results, "practitioners", "response_accuracy")["value"] == 1
    assert kinds_of_problem(results) == ["unknown", "unknown"]  # the rows of the item that is gone


def test_where_the_question_cannot_tell_a_renumbered_row_is_reported(root):
    listed = [drawer(0), drawer(1, question="下列正确的是"), drawer(2, question="下列正确的是"), drawer(3), drawer(4)]
    bank(root, listed)
    recorded(root, "m", perfect(listed[:4], "question") + perfect(listed[4:]))
    renumber(root, [listed[-1], *listed[:-1]])
    results = publish(root)
    assert kinds_of_problem(results) == ["mismatch"] * 3
    assert results.rows("SELECT rank, value, n FROM leaderboard") == [{"rank": None, "value": 1, "n": 2}]


def test_rows_with_ids_alone_stay_joined_as_they_first_were(root):
    listed = cabinet(root)
    recorded(root, "m", perfect(listed))
    write_jsonl(root / "responses" / "r.jsonl", [{"practitioner": "p", "item": "d1", "answer": "B"}])
    assert score(root, "m") == 1
    turned = drawer(1, options=listed[1]["options"][::-1], answer="D")
    bank(root, [drawer(0, question="药柜第0格里存放的是"), turned, *listed[2:]])
    results = publish(root)
    assert ranked(results, "m") == metric(results, "practitioners", "response_accuracy")["value"] == 1
    assert kinds_of_problem(results) == ["moved"] * 2
    renumber(root, listed[:0:-1])
    results = publish(root)
    assert (ranked(results, "m"), metric(results, "m")["n"]) == (1, 9)


@pytest.mark.parametrize(
    "layout", [lambda texts: {"options": texts}, lambda texts: dict(zip("ABCDE", texts, strict=True))]
)
def test_options_beside_an_id_say_in_which_order_it_was_asked(root, layout):
    asked = {"id": "d0", **layout(cabinet(root, 1)[0]["options"][::-1])}
    recorded(root, "m", [asked | {"output": "E"}])
    write_jsonl(root / "responses" / "r.jsonl", [asked | {"practitioner": "p", "answer": "E"}])
    results = publish(root)
    assert ranked(results, "m") == metric(results, "practitioners", "response_accuracy")["value"] == 1


def test_two_columns_that_could_hold_the_reply_are_pointed_out(root):
    rows = [row | {"prediction": "A"} for row in perfect(cabinet(root))]
    rows[0]["output"] = "E"
    recorded(root, "m", rows)
    recorded(root, "mapped", rows, 'columns = { output = "prediction" }')
    results = publish(root)
    assert results.rows("SELECT model, kind FROM problems") == [{"model": "m", "kind": "unclear column"}]
    assert ranked(results, "mapped") == 0.2


def test_whole_numbers_as_pandas_writes_them(root):
    cabinet(root, 2)
    (root / "responses").mkdir()
    (root / "responses" / "r.csv").write_text("practitioner,item,answer,flagged\n7,d0,A,0.0\n7.0,d0,A,\n8.0,d1,,1.0\n")
    results = publish(root)
    assert results.value("SELECT list(flagged ORDER BY flagged) FROM responses") == [False, True]


def test_shared_options_do_not_vouch_for_an_id(root):
    listed = [drawer(number, options=ORGANS) for number in range(3)]
    bank(root, [listed[1] | {"id": "d0"}, listed[2]])
    recorded(root, "m", perfect([listed[0], listed[2]], "question", "options"))
    assert kinds_of_problem(publish(root)) == ["mismatch"]


@pytest.mark.parametrize("wording", ["请回答：{}。只写字母。", "7. {}（ ）", "请回答下面的选择题"])
def test_an_id_holds_beside_a_whole_prompt_or_an_instruction(root, wording):
    rows = [
        {"id": item["id"], "prompt": wording.format(item["question"]), "output": item["answer"]}
        for item in cabinet(root)
    ]
    recorded(root, "m", rows)
    assert score(root, "m") == 1


@pytest.mark.parametrize(
    "failed",
    [
        {"output": math.nan},
        {"output": "NaN"},
        {"output": "Error code: 429 - {'error': 'busy'}"},
        {"output": "Error code: 429", "error": "RateLimitError"},
        {"output": "", "error": True},
        {"output": "", "finish_reason": "insufficient_system_resource"},
    ],
)
def test_a_recorded_failure_is_no_wrong_answer(root, failed):
    rows = [
        row | {"error": no}
        for row, no in zip(perfect(cabinet(root, 5)), (None, "0.0", False, math.nan, 0), strict=True)
    ]
    recorded(root, "m", [*rows[:4], rows[4] | failed])
    assert publish(root).rows("SELECT rank, value, coverage FROM leaderboard") == [
        {"rank": None, "value": 1, "coverage": 0.8}
    ]


def test_nan_in_a_parquet_file_and_a_recorded_refusal(root):
    cabinet(root, 3)
    pq.write_table(pa.table({"id": ["d0", "d1", "d2"], "output": ["A", "B", "nan"]}), root / "p.parquet")
    configure(root, '[models.p]\npath = "p.parquet"\n')
    recorded(root, "m", [*perfect(map(drawer, (0, 1))), {"id": "d2", "output": None, "finish": "content_filter"}])
    results = publish(root)
    assert metric(results, "p", "coverage")["value"] == 2 / 3
    assert metric(results, "m", "refused")["value"] == 1 / 3


def test_a_model_is_partial_only_where_it_lacks_scored_items(root):
    listed = cabinet(root)
    recorded(root, "m", perfect(listed[1:]))
    write_jsonl(root / "responses" / "r.jsonl", [{"practitioner": "p", "item": "d0", "flagged": True}])
    results = publish(root)
    assert (results.value("SELECT status FROM models"), model_warnings(results)) == ("complete", [])
    bank(root, [drawer(20, task="other")], "other.jsonl")
    results = publish(root)
    assert ranked(results, "m") == 1
    assert model_warnings(results) == ["m is ranked only on exam (tcmqa): 1 reply is missing (1 on other)"]


@pytest.mark.parametrize(
    ("name", "hashing", "reading"),
    [
        ("sources/bank.jsonl", source_files, corpus),
        ("sources/paper.txt", source_files, corpus),
        ("m.jsonl", lambda project: stored_replies(project, "m"), lambda project: predictions(project, "m")),
        ("responses/r.jsonl", response_files, responses),
    ],
)
def test_a_file_that_is_saved_during_a_run_is_not_cached_under_its_old_hash(root, name, hashing, reading):
    listed = cabinet(root)
    (root / "sources" / "paper.txt").write_text("1. 开窍于舌的是\nA. 心 B. 肝 C. 脾 D. 肺 E. 肾\n答案：A", "utf-8")
    recorded(root, "m", [*perfect(listed), {"question": "开窍于舌的是", "options": ORGANS, "output": "A"}])
    write_jsonl(root / "responses" / "r.jsonl", [{"practitioner": "p", "item": "d0", "answer": "A"}])
    project, original = Project(root), (root / name).read_text("utf-8")
    hashing(project)
    (root / name).write_text(original.replace('"A"', '"B"').replace("：A", "：B"), "utf-8")
    with pytest.raises(TcmqaError, match="changed during the run"):
        reading(project)
    (root / name).write_text(original, "utf-8")
    results = publish(root)
    assert ranked(results, "m") == metric(results, "practitioners", "response_accuracy")["value"] == 1
