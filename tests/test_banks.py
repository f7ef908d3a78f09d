import json
import os

import openpyxl
import pandas as pd
import pytest

from stand_ins import Hub
from support import ORGANS, bank, command, configure, publish
from tcmqa.core.project import Project
from tcmqa.errors import InputError
from tcmqa.extraction.banks.rows import bank_records
from tcmqa.readers.documents.catalogue import catalogue, documents
from tcmqa.release.results import Results

Q = "开窍于目的是"
LETTERED = dict(zip("ABCDE", ORGANS, strict=True))
PREFIXED = [f"{letter}. {organ}" for letter, organ in LETTERED.items()]
CSV = f"题干,选项A,选项B,选项C,选项D,选项E,正确答案\n{Q},心,肝,脾,肺,肾,B\n"


def records(root):
    return bank_records(catalogue(Project(root), documents(Project(root)))[0])


@pytest.mark.parametrize(
    "row",
    [
        {"question": Q, "options": ORGANS, "answer": "B"},
        {"Question": f"7. {Q}", "Choices": LETTERED, "Answer": "b"},
        {"題目": Q, "選項": PREFIXED, "答案": ["B"]},
        {"question": Q, **LETTERED, "answer": "肝"},
        {"question": Q, "options": "\n".join(PREFIXED), "answer": "B. 肝"},
        {"question": "\\n".join([Q, *PREFIXED]), "answer": "Ｂ"},
        {"question": f"{Q}（B）", "options": str(ORGANS), "answer": "B"},
        {"question": Q, "choices": {"label": list("ABCDE"), "text": ORGANS}, "answerKey": "B"},
        {
            "question": Q,
            "options": [{"key": key, "value": value} for key, value in LETTERED.items()][::-1],
            "answer": "B",
        },
    ],
)
def test_row_shapes(root, row):
    bank(root, [row])
    assert [(r.question, r.options, r.answer, r.problem) for r in records(root)] == [(Q, ORGANS, "B", None)]


@pytest.mark.parametrize(
    ("name", "content", "line"),
    [
        ("a.csv", CSV.encode("gb18030"), 2),
        ("a.CSV", CSV.replace(",", ";").replace("\n", "\r\n").encode("utf-8-sig"), 2),
        ("a.csv", f"期末题库,,,\n,,,\n\n{CSV}\n,,,\n".encode(), 5),
        ("a.tsv", CSV.replace(",", "\t").encode("utf-16"), 2),
        ("a.json", json.dumps([{"question": Q, "options": ORGANS, "answer": "B"}], indent=1).encode(), 2),
        ("a.json", json.dumps({"name": "x", "data": [{"question": Q, "options": ORGANS, "answer": "B"}]}).encode(), 1),
        ("a.jsonl", ("\r\n" + json.dumps({"question": Q, "options": ORGANS, "answer": "B"})).encode("utf-8-sig"), 2),
    ],
)
def test_files_as_people_save_them(root, name, content, line):
    (root / "sources" / name).write_bytes(content)
    assert [(r.question, r.options, r.answer, r.line) for r in records(root)] == [(Q, ORGANS, "B", line)]


def test_xlsx_and_parquet(root):
    book = openpyxl.Workbook()
    for row in (["题库"], [], *(line.split(",") for line in CSV.splitlines())):
        book.active.append(row)
    book.save(root / "sources" / "a.xlsx")
    pd.DataFrame([{"id": 7, "question": Q, "choices": LETTERED, "answer": "B"}]).to_parquet(
        root / "sources" / "b.parquet"
    )
    assert publish(root).rows("SELECT line, source_id, merged FROM item_sources ORDER BY line") == [
        {"line": 1, "source_id": "7", "merged": "exact"},
        {"line": 4, "source_id": None, "merged": None},
    ]


def test_a_bad_row_costs_only_itself(root):
    good = json.dumps({"question": Q, "options": ORGANS, "answer": "B"})
    mislabelled = json.dumps({"question": Q, "options": ["A.心", "D.肝", "C.脾", "D.肺", "E.肾"], "answer": "D"})
    (root / "sources" / "a.jsonl").write_text(f"{good}\n{{oops\n{mislabelled}\n")
    assert [r.problem and r.problem[:14] for r in records(root)] == [None, "not valid JSON", "its options ar"]


def test_a_numeric_answer_is_not_guessed_at(root):
    bank(root, [{"question": Q, "options": ORGANS, "answer": 1}])
    assert "answer_base" in records(root)[0].problem
    configure(root, '[sources."*"]\nanswer_base = 0')
    assert records(root)[0].answer == "B"


def test_unknown_columns_are_named_and_can_be_mapped(root):
    bank(root, [{"body": {"ask": Q}, "alts": ORGANS, "right": "B"}])
    with pytest.raises(InputError, match="body, alts, right"):
        records(root)
    configure(root, '[sources."bank.jsonl"]\ncolumns = { question = "body.ask", options = "alts", answer = "right" }')
    assert [(r.question, r.answer) for r in records(root)] == [(Q, "B")]


@pytest.mark.slow
def test_a_hub_dataset_by_name_then_offline(root, tmp_path):
    configure(root, '[sources.public]\ndataset = "lab/bank"\nfiles = "data/*"')
    with Hub() as hub:
        hub.dataset_files = {"data/test.csv": CSV.encode(), "other.csv": b"x"}
        environment = os.environ | {"HF_ENDPOINT": hub.url, "HF_HOME": str(tmp_path / "hub")}
        assert command("run", "--project", root, env=environment).returncode == 0
    assert Results(root).rows("SELECT path FROM documents") == [{"path": "public/data/test.csv"}]
    assert publish(root).value("SELECT question FROM items") == Q
    assert command("verify", "--project", root).returncode == 0
