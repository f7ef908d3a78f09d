"""Items that practitioners answer as text, from the draw to the export. All practitioners are simulated."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import duckdb
import pytest
from fastapi.testclient import TestClient

from study_support import desk_of, tcmqa, work
from support import bank, configure, items, metric, publish, recorded, write_jsonl
from tcmqa.core.project import Project
from tcmqa.errors import UsageError
from tcmqa.formats.plain_answers import read_plain
from tcmqa.formats.registry import open_formats, question_of
from tcmqa.release.results import Results
from tcmqa.release.verification import verify
from tcmqa.study import access, people
from tcmqa.study.app import create_app
from tcmqa.study.database import opened, response_rows
from tcmqa.study.desk import Entered
from tcmqa.study.text_form import asked_for, read_parts
from tcmqa.web.export import export_release
from tcmqa.web.site.folder import write_site
from text_study_support import KEYS, PARTLY, RIGHT, TYPES, text_bank

HUMAN_SCORES = "SELECT task, metric, slice, round(value, 9), n FROM metrics WHERE model = 'practitioners' ORDER BY ALL"
QUANTITY = """
from tcmqa.formats import Format, Score

FORMAT = Format(
    name="quantity", schema={"type": "number"}, prompt="只回答一个数字。{question}", gold=float, primary="close",
    read=lambda reply, question: float(reply), score=lambda given, gold, rules: Score({"close": given == gold}),
)
"""


@pytest.fixture(autouse=True)
def in_the_project(root, monkeypatch):
    monkeypatch.chdir(root)


def write_all(study, name, text_for):
    with opened(study) as db:
        desk = desk_of(db, name)
        while item := desk.open_item():
            entered = Entered([], ["其他"], "2", text=text_for(item.question.split()[0]))
            entered.confirmed = entered.mark
            assert desk.answer(item, entered) == []


def drawn(root, name):
    with opened(root / "studies" / f"{name}.sqlite") as db:
        return [row["format"] for row in db.execute("SELECT format FROM items ORDER BY position")]


@pytest.mark.parametrize(
    ("format_name", "text", "read"),
    [
        ("prescription", "处方：黄芪15g\n当归三钱", "黄芪 15, 当归 9"),
        ("prescription", "这个病人需要先去做进一步的检查", None),
        ("open_label", "1. 肝郁脾虚\n2. 湿热下注", "肝郁脾虚, 湿热下注"),
        ("open_label", "治法：疏肝", None),
        ("extraction", "症状：头痛\n发热，舌象：舌红", "头痛 症状 1, 发热 症状 1, 舌红 舌象 1"),
        ("extraction", "【症状】“食后，必泄”、头痛、头痛；舌象:无", "食后，必泄 症状 1, 头痛 症状 2"),
        ("extraction", "症状：血压：120/80", "血压：120/80 症状 1"),
        ("extraction", '{"症状": ["头痛"]}', "头痛 症状 1"),
        ("extraction", "头痛\n舌象：舌红", None),
        ("extraction", "TCM Disease：郁证 Disease：黄疸", "郁证 TCM Disease 1, 黄疸 Disease 1"),
        ("extraction", "症状：", None),
        ("cloze", "不會。", None),
    ],
)
def test_plain_writing_is_read_whole_or_not_at_all(format_name, text, read):
    hints = json.dumps(
        {"asks_for": "辨证" if format_name == "open_label" else None, "entity_types": [*TYPES, "Disease"]}
    )
    reading = read_plain(open_formats()[format_name], text, question_of("病案", hints))
    parts = [part if isinstance(part, str) else " ".join(map(str, part.values())) for part in reading or ()]
    assert (reading and ", ".join(parts).replace(".0", "")) == read


def test_text_items_are_drawn_when_asked_for_and_come_first(root):
    bank(root, items(3))
    text_bank(root, ["herbs", "cloze"])
    assert "Passed over, as answered in text: 4 items" in tcmqa("tcmqa study create --study a")
    tcmqa("tcmqa study create --study b --task herbs --hard")
    tcmqa("tcmqa study create --study c --all-formats --include-rated")
    assert (drawn(root, "a"), drawn(root, "b")) == ([None] * 3, ["prescription"])
    assert [bool(name) for name in drawn(root, "c")] == [True] * 4 + [False] * 3
    assert "黄芪15".encode() not in (root / "studies" / "c.sqlite").read_bytes()


def test_texts_are_scored_compared_verified_and_passed_on(root, tmp_path, monkeypatch):
    rows = text_bank(root)
    recorded(root, "m", [{"id": row["id"], "output": json.dumps({"答案": row["answer"]})} for row in rows[:6]])
    tcmqa("tcmqa study create")
    tcmqa("tcmqa study invite a b c --no-qr")
    for name, text_for in (("a", RIGHT.get), ("b", PARTLY.get), ("c", lambda task: "不知道")):
        write_all(root / "studies" / "main.sqlite", name, text_for)
    results = publish(root)
    for task in KEYS:
        mean = (1 + (0.8 if task == "entities" else 2 / 3) + 0) / 3
        for slice_, size in (("subset", 2), ("hard_subset", 1)):
            found = metric(results, "practitioners", "f1", slice_, task)
            assert (found["value"], found["n"]) == (pytest.approx(mean), size)
    assert metric(results, "practitioners", "dose_mae", "subset")["value"] == 1.5  # of the two who named a herb
    assert metric(results, "m", "difference", "subset", "herbs")["value"] == pytest.approx(1 - 5 / 9)
    compared = results.value("SELECT list(DISTINCT metric ORDER BY metric) FROM against_practitioners")
    assert compared == ["difference", "f1", "holm_p", "paired_t_p"]
    assert results.rows("FROM rater_agreement UNION FROM consensus UNION FROM item_agreement") == []
    assert results.rows("FROM metrics WHERE contains(metric, 'accuracy')") == []
    counted = "SELECT metric_id FROM metrics LEFT JOIN metric_rows r USING (metric_id) GROUP BY metric_id, n"
    assert results.rows(f"{counted} HAVING count(r.value) != n") == []
    assert verify(results).differences == []

    export_release(results, tmp_path / "export")
    assert publish(tmp_path / "export").rows(HUMAN_SCORES) == results.rows(HUMAN_SCORES)
    (root / "responses").mkdir(exist_ok=True)
    tcmqa("tcmqa study export responses/passed-on.csv")
    shutil.rmtree(root / "studies")
    again = publish(root)
    assert again.rows(HUMAN_SCORES) == results.rows(HUMAN_SCORES)
    assert again.rows("SELECT answer FROM responses") == results.rows("SELECT answer FROM responses")

    with monkeypatch.context() as later:  # a version that reads the half-right cloze otherwise
        later.setattr("tcmqa.release.score_audit.reading_rules", lambda: "later")
        later.setattr("tcmqa.formats.plain_answers._DO_NOT_KNOW", {"不知道", PARTLY["cloze"]})
        found = verify(again)
    assert (found.differences, found.read_otherwise) == ([], 2)

    again.close()
    with duckdb.connect(again.path) as db:
        db.execute("UPDATE scores SET recall = 1 WHERE model = 'practitioners'")
        db.execute("UPDATE response_scores SET score = 1")
    told = "\n".join(verify(Results(root)).differences)
    assert "differs in recall" in told
    assert "differs in score" in told


def test_a_file_s_unreadable_text_is_reported_and_a_closed_item_s_text_stays_in(root, tmp_path):
    secret = "鼋鼍蛟螭"
    rows = text_bank(root, ["syndrome"], name="closed.jsonl") + text_bank(root, ["entities"])
    configure(root, '[study]\nraters = 1\n[sources."closed.jsonl"]\nredistribute = false')
    recorded(root, "m", [{"id": row["id"], "output": "答案：气虚"} for row in rows])
    texts = [f"肝郁脾虚、{secret}", secret, "症状：饕餮", "头痛、发热"]
    answers = [{"rater": "x", "item": row["id"], "answer": text} for row, text in zip(rows, texts, strict=True)]
    write_jsonl(root / "responses" / "a.jsonl", answers)
    results = publish(root)
    assert results.rows("SELECT line, kind FROM problems") == [{"line": 4, "kind": "unreadable"}]
    assert metric(results, "practitioners", "f1", "subset", "entities")["n"] == 1
    assert metric(results, "practitioners", "f1", "subset", "syndrome")["value"] == 0.25

    write_site(results, tmp_path / "site")
    files = [file for file in (tmp_path / "site").rglob("*") if file.suffix in (".js", ".html", ".csv", ".svg")]
    site = "".join(file.read_text("utf-8").partition('"variants"')[0] for file in files)
    assert not any(character in site for character in secret)
    assert all(words in site for words in ("症状：饕餮", "they score 25.0", "the mean over its raters"))
    export_release(results, tmp_path / "export")
    exported = duckdb.sql(f"SELECT answer FROM '{tmp_path}/export/responses/responses.parquet'").fetchall()
    assert exported == [("症状：饕餮",)]


def test_nothing_is_stored_until_its_writer_has_seen_how_it_is_read(root):
    text_bank(root, ["entities"])
    tcmqa("tcmqa study create")
    study = root / "studies" / "main.sqlite"
    [person] = people.invite(Project(root), study, ["a"], 0, None)
    with opened(study) as db:
        token, item = access.sign_in(db, person["code"]), desk_of(db, "a").open_item()
    client = TestClient(create_app(study), cookies={"tcmqa_session": token}, headers={"accept-language": "en"})
    form = {"form_token": access.form_token(token), "item": item.item_id, "domains": "其他", "difficulty": "3"}
    seen = Entered(text="症状：头痛").mark
    for fields, told in [
        ({"text": " "}, "Write an answer"),
        ({"text": "头痛"}, "could not be read"),
        ({"text": "a" * 3001}, "too long"),
        ({"text": "证状：头痛"}, "Not among them"),
        ({"text": "症状：头痛"}, "Not sent yet"),
        ({"text": "症状：头痛", "action": "flag"}, "Not sent yet"),
        ({"text": "症状：发热", "confirmed": seen}, "Not sent yet"),
        ({"text": "I don't know"}, "counts as a wrong answer"),
    ]:
        assert told in client.post("/respond", data=form | fields).text
    assert response_rows(study) == []
    client.post("/respond", data=form | {"text": "症状：头痛", "confirmed": seen})
    assert [row["answer"] for row in response_rows(study)] == ["症状：头痛"]


def test_a_plug_in_s_format_is_asked_and_scored(root, plug_in):
    plug_in(QUANTITY, "[tcmqa.formats]\nquantity = my_package:FORMAT\n")
    bank(root, [{"format": "quantity", "question": "一钱是几克", "answer": 3}])
    configure(root, "[study]\nraters = 2")
    tcmqa("tcmqa study create")
    tcmqa("tcmqa study invite a b --no-qr")
    study = root / "studies" / "main.sqlite"
    with opened(study) as db:
        item = desk_of(db, "a").open_item().as_text
    assert (asked_for(item), item.understand("三")) == ("只回答一个数字。", None)
    assert [part.text for part in read_parts(item, item.understand("0").reading)] == ["0.0"]
    write_all(study, "a", lambda _: "3")
    write_all(study, "b", lambda _: "0")
    assert metric(publish(root), "practitioners", "close", "subset")["value"] == 0.5
    del open_formats()["quantity"]
    with pytest.raises(UsageError, match="install the package"):
        create_app(study)


def test_a_study_of_version_1_goes_on_as_it_is(tmp_path):
    shutil.unpack_archive(Path(__file__).parent / "fixtures" / "project-v1.zip", tmp_path / "old")
    study = tmp_path / "old" / "studies" / "main.sqlite"

    def layout():
        with closing(sqlite3.connect(study)) as db:
            return db.execute("SELECT sql FROM sqlite_master").fetchall()

    with opened(study) as db:  # it is complete, so someone is set back to their start
        db.execute("DELETE FROM responses WHERE practitioner_id = 3")
    before, stored = layout(), response_rows(study)
    _, link = tcmqa(f"tcmqa study reissue simulated-2 --project {tmp_path / 'old'}").split()
    with opened(study) as db:
        token = access.sign_in(db, link)
    assert 'name="answer"' in TestClient(create_app(study), cookies={"tcmqa_session": token}).get("/").text
    done = work(study, "simulated-2")
    assert [row["item"] for row in response_rows(study)] == [row["item"] for row in stored] + done
    assert (len(done), layout()) == (5, before)
