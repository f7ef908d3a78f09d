"""Repairs, merges, several right answers, and how decisions reach their file."""

import threading
from functools import partial

import pytest
from typer.testing import CliRunner

import synthetic
from support import bank, command, configure, items, metric, publish, recorded, write_jsonl
from tcmqa.cli import app
from tcmqa.core.project import Project
from tcmqa.corpus.decision_batches import OutOfDateError, remove_batch
from tcmqa.corpus.decisions import DEFECTS, load_decisions
from tcmqa.demo.typeset import typeset
from tcmqa.errors import UsageError
from tcmqa.release import review_desk
from tcmqa.release.diff import compare
from tcmqa.release.lineage import find_item
from tcmqa.release.review.bulk import plan_for_all
from tcmqa.release.review.drafts import draft_of
from tcmqa.release.review.queue import Queue
from tcmqa.release.review.rulings import Ruling, record
from tcmqa.release.review.subjects import LeftOut
from tcmqa.release.sheets import Sheets
from tcmqa.release.verification import verify
from tcmqa.web.desk.screens import preview
from tcmqa.web.export import export_release

LIVER = {"id": "liver", "question": "主藏血的脏是", "options": ["心脏", "肝脏", "脾脏", "肺脏", "肾脏"], "answer": "B"}
HERB = {
    "id": "a",
    "question": "功能补气升阳的药是",
    "options": ["炙黄芪片", "生石膏", "川牛膝", "法半夏", "北沙参"],
    "answer": "A",
}


def queue_of(root, results):
    return Queue(Project(root), results)


def open_ids(queue, reason=""):
    return [entry.entry_id for entry in queue.open_entries(queue.standing(), reason)]


def causes(before, after):
    return sorted(cause.what for cause in compare(before, after).causes if " item" in cause.what)


def test_either_of_two_answers_is_right_and_both_are_not(root, tmp_path):
    bank(root, [LIVER])
    configure(root, '[protocols.twice]\nsamples = 2\nbase = "tcmqa"')
    for name, output in {"first": "B", "second": "E", "both": "BE", "other": "A"}.items():
        recorded(root, name, [{"id": "liver", "output": output, "logprobs": {output[-1]: -0.1}}])
    turned = [{"id": "liver", "protocol": "rotation", "rotation": n, "output": "BDCDA"[n]} for n in range(5)]  # BEEBE
    recorded(root, "turned", turned, 'protocols = ["rotation"]')
    recorded(root, "sampled", [{"id": "liver", "sample": n, "output": "E"} for n in range(2)], 'protocols = ["twice"]')
    write_jsonl(root / "responses" / "r.jsonl", [{"practitioner": n, "item": "liver", "answer": n} for n in "BEA"])
    before = publish(root)
    review_desk.decide(
        Project(root), before, "liver", "correct", "errata", answer="B或E", is_either=True, defect="several_right"
    )
    after = publish(root)
    expected = {"first": 1, "second": 1, "both": 0, "other": 0, "turned": 1, "sampled": 1}
    assert {name: metric(after, name)["value"] for name in expected} == expected
    assert (
        metric(after, "second", "accuracy_logprob")["value"]
        == metric(after, "sampled", "accuracy_majority")["value"]
        == 1
    )
    assert metric(after, "practitioners", slice_="subset")["value"] == 1
    assert after.rows("SELECT format, answer, also_right, chance FROM items") == [
        {"format": "single_choice", "answer": "B", "also_right": "E", "chance": 0.4}
    ]
    assert after.value("SELECT value FROM numbers WHERE metric = 'defects' AND slice = 'defect=several_right'") == 1
    assert causes(before, after) == ["1 item with a corrected key"]
    assert verify(after).ok
    export_release(after, tmp_path / "export")
    assert {name: metric(publish(tmp_path / "export"), name)["value"] for name in ("second", "both")} == {
        "second": 1,
        "both": 0,
    }


def test_a_repair_keeps_its_place_and_outlasts_edits_and_a_new_name(root):
    lacking = LIVER | {"answer": ""}
    bank(root, [HERB, lacking])
    recorded(root, "m", [{"id": "a", "output": "A"}, {"id": "liver", "output": "B"}])
    before = publish(root)
    rejection_id = before.value("SELECT rejection_id FROM rejections")
    with pytest.raises(UsageError, match="not among its options"):
        review_desk.decide(Project(root), before, rejection_id, "repair", "textbook", answer="G")
    review_desk.decide(Project(root), before, rejection_id, "repair", "textbook", answer="B")
    assert open_ids(queue_of(root, before)) == []
    after = publish(root)
    assert (causes(before, after), metric(after, "m")["n"], after.rows("FROM rejections")) == (
        ["1 item repaired"],
        2,
        [],
    )
    assert verify(after).ok

    def repaired_at():
        query = "SELECT path, line FROM items JOIN item_sources USING (item_id) JOIN documents USING (document_id)"
        return [tuple(row.values()) for row in publish(root).rows(f"{query} WHERE repaired")]

    (root / "sources" / "bank.jsonl").rename(root / "sources" / "renamed.jsonl")
    assert repaired_at() == [("renamed.jsonl", 2)]
    (root / "sources" / "renamed.jsonl").unlink()
    bank(root, [*items(2), HERB, lacking])
    assert repaired_at() == [("bank.jsonl", 4)]
    bank(root, [HERB, LIVER])
    assert repaired_at() == []
    assert "its repair makes no item" in publish(root).value("SELECT reason FROM problems WHERE model IS NULL")


def test_repairs_in_a_pdf_with_and_without_their_printed_answer(root):
    lines = ["1. 主藏血的脏是", "A. 心", "B. 肝", "答案：B", "2. 主纳气的脏是", "A. 肾", "B. 脾"]
    typeset([*synthetic.exam_lines(items(3)), *lines], root / "sources" / "paper.pdf")
    before = publish(root)
    for row, answer in zip(before.rows("FROM rejections ORDER BY line"), (None, "A"), strict=True):
        review_desk.decide(Project(root), before, row["rejection_id"], "repair", "two options will do", answer=answer)
    query = "SELECT printed_answer, answer_page FROM item_sources WHERE extractor = 'repair' ORDER BY line"
    assert [tuple(row.values()) for row in publish(root).rows(query)] == [("B", 1), ("A", None)]


def test_a_repair_that_moves_options_takes_no_replies_by_the_banks_id(root):
    bank(root, [HERB, LIVER | {"options": ["心脏", "心包", "肝脏"], "answer": "C"}])
    recorded(root, "m", [{"id": "a", "output": "A"}, {"id": "liver", "output": "B"}])
    queue = queue_of(root, publish(root))
    repair = {"question": LIVER["question"], "options": ["心脏", "肝脏"], "answer": "B"}
    record(queue, [Ruling(entry=open_ids(queue)[0], action="repair", **repair)])
    assert publish(root).value("SELECT status FROM models") == "partial"


def test_leftover_text_becomes_two_items_that_trace_to_it(root):
    solved = [
        f"{n}. {item['question']}\n" + "\n".join(map("{}. {}".format, "ABCDE", item["options"]))
        for n, item in enumerate(items(4), 1)
    ]
    lines = [f"{text}\n答案：A" for text in solved]
    lines.insert(2, "补充两问，肝开窍于何处，目也，非耳也。\n再问肾开窍于何处，耳也，非目也。")
    (root / "sources" / "paper.txt").write_text("\n\n".join(lines), encoding="utf-8")
    queue = queue_of(root, publish(root))
    [stretch] = open_ids(queue, "leftover")
    assert stretch not in open_ids(queue)
    for question, answer in (("肝开窍于", "A"), ("肾开窍于", "B")):
        record(queue, [Ruling(entry=stretch, action="repair", question=question, options=["目", "耳"], answer=answer)])
    results = publish(root)
    copies = results.rows("FROM item_sources WHERE repaired_from = ?", stretch)
    assert len(copies) == results.value("SELECT count(*) FROM decisions WHERE action = 'repair'") == 2
    [sheet] = Sheets(results).of_copy(copies[0])
    assert [line.text[:4] for line in sheet.lines if line.marks] == ["补充两问", "再问肾开"]
    assert not results.value("SELECT 1 FROM leftovers WHERE stretch_id IS NOT NULL")


def test_a_merge_carries_replies_in_their_own_letters_and_is_undone(root):
    twin = HERB | {"id": "b", "options": ["北沙参", "法半夏", "川牛膝", "生石膏", "炙黄茋片"], "answer": "E"}
    bank(root, [HERB, twin, LIVER])
    before = publish(root)
    first, second = (find_item(before, name) for name in "ab")
    review_desk.merge(Project(root), before, ["a", "b"], "one was misread")
    recorded(root, "m", [{"id": "b", "output": "E"}, {"id": "liver", "output": "A"}])
    merged = publish(root)
    assert (causes(before, merged), metric(merged, "m")["value"]) == (["1 item merged into another"], 0.5)
    copies = merged.rows("SELECT merged, printed_answer FROM item_sources WHERE item_id = ? ORDER BY line", first)
    assert copies == [{"merged": None, "printed_answer": "A"}, {"merged": "decided", "printed_answer": "A"}]
    review_desk.separate(Project(root), merged, first, second, "they differ after all")
    parted = publish(root)
    assert causes(merged, parted) == ["1 item parted from another"]
    assert parted.rows("SELECT item_id FROM scores WHERE accuracy = 1") == [{"item_id": second}]


def test_possible_duplicates_and_near_copies(root):
    other_options = HERB | {"id": "b", "options": ["麻黄", "桂枝", "炙黄芪片", "防风", "荆芥"], "answer": "C"}
    other_answer = other_options | {"id": "c", "options": ["党参", "桂枝", "细辛", "防风", "荆芥"], "answer": "A"}
    bank(root, [HERB, other_options, other_answer, LIVER, LIVER | {"id": "near", "question": "下列主藏血的脏是"}])
    before = publish(root)
    queue = queue_of(root, before)
    assert open_ids(queue) == [f"{find_item(before, 'a')}+{find_item(before, 'b')}"]
    record(queue, [Ruling(entry=open_ids(queue)[0], action="merge")])
    near = before.value("SELECT alias_id FROM aliases WHERE merged = 'near'")
    review_desk.separate(Project(root), before, "liver", near, "not the same")
    after = publish(root)
    # With options of its own it cannot be a copy of the other.
    assert causes(before, after) == ["1 item excluded", "1 item parted from another"]
    assert open_ids(queue_of(root, after)) == []


def test_two_tabs_and_an_edit_by_hand_lose_nothing(root):
    bank(root, items(24))
    queue = queue_of(root, publish(root))
    ids, file = list(queue.subjects.items), root / "decisions.toml"
    file.write_bytes("# 主编的备注\r\ndecision = []\r\n".encode("utf-8-sig"))
    seen = queue.state_of(queue.entry(ids[0]), queue.standing())
    batch = record(queue, [Ruling(entry=ids[0], action="exclude", state=seen, reason='含"引号"\n和换行')])
    with pytest.raises(OutOfDateError):
        record(queue, [Ruling(entry=ids[0], action="keep", state=seen)])
    with file.open("a", encoding="utf-8") as by_hand:
        by_hand.write(f'# 手工添加\n[[decision]]\nitem = "{ids[1]}"  # 见勘误\naction = "keep"\nreason = "by hand"\n')
    tabs = [
        threading.Thread(target=record, args=(queue, [Ruling(entry=item_id, action="keep")])) for item_id in ids[2:]
    ]
    for tab in tabs:
        tab.start()
    for tab in tabs:
        tab.join()
    assert remove_batch(Project(root), batch) == 1
    assert sorted(decision.item for decision in load_decisions(Project(root)).decision) == sorted(ids[1:])
    assert all(comment in file.read_text("utf-8") for comment in ("# 主编的备注", "# 手工添加", "# 见勘误"))
    file.write_text(half_saved := file.read_text("utf-8") + "[[decision]]\nitem = ", "utf-8")
    with pytest.raises(UsageError, match="not valid TOML"):
        record(queue, [Ruling(entry=ids[0], action="keep")])
    assert file.read_text("utf-8") == half_saved


def test_keeping_all_passes_over_conflicts_and_other_reasons(root):
    pictured = [item | {"question": f"如图所示，{item['question']}"} for item in items(3)]
    pictured[0]["question"] += "\ufffd"
    bank(root, [*pictured, LIVER, LIVER | {"id": "other", "answer": "C"}, HERB])
    bank(root, [HERB], "second.jsonl")
    queue = queue_of(root, publish(root))
    by_reason = plan_for_all(queue, "keep", "held: it needs a picture or table that it does not hold", "")
    assert (len(by_reason.rulings), by_reason.passed_over) == (2, 1)
    assert plan_for_all(queue, "keep", "", "bank.jsonl").passed_over == 1
    whole = plan_for_all(queue, "exclude file", "", "bank.jsonl")
    assert (len(whole.rulings), whole.passed_over) == (4, 1)


def test_the_commands_take_several_ids_and_all_or_none(root):
    rows = bank(root, items(4))
    publish(root)
    refused = command("review", "correct", "q0", "nothing", "--answer", "C", "--reason", "errata", "--project", root)
    assert (refused.returncode, (root / "decisions.toml").exists()) == (2, False)
    given = ("--either", "A,E", "--defect", "several_right", "--reason", "errata", "--project", root)
    assert command("review", "correct", *(row["id"] for row in rows[:3]), *given).returncode == 0
    assert [(d.answer, d.also_right) for d in load_decisions(Project(root)).decision] == [("A", "E")] * 3
    assert ": 3." in command("review", "undo", "--project", root).stdout


def test_the_command_line_knows_every_defect():
    from tcmqa.cli.review import Defect
    from tcmqa.release.review.names import DEFECT_NAMES

    assert tuple(Defect) == tuple(DEFECT_NAMES) == DEFECTS


def test_options_that_change_places_are_refused_or_by_hand_keep_the_keys_text(root):
    bank(root, [LIVER])
    before = publish(root)
    with pytest.raises(UsageError, match="only change places"):
        review_desk.decide(Project(root), before, "liver", "correct", "swap", options={"A": "肾脏", "E": "心脏"})
    swap = 'action = "correct"\nreason = "swap"\nanswer = "A"\noptions = { A = "肾脏", E = "心脏" }'
    (root / "decisions.toml").write_text(f'[[decision]]\nitem = "{find_item(before, "liver")}"\n{swap}', "utf-8")
    assert publish(root).rows("SELECT options, answer FROM items") == [{"options": LIVER["options"], "answer": "E"}]


@pytest.mark.parametrize(
    ("letters", "options"),
    [
        ("ADCDE", ["心", "肝", "脾", "肺", "肾"]),
        ("ABCE", ["心", "肝", "脾", "", "肺"]),
        ("ACDE", ["心", "", "肝", "脾", "肺"]),
    ],
)
def test_a_draft_keeps_each_option_in_its_place(letters, options):
    text = "\n".join(["1.主藏血的脏是", *map("{}.{}".format, letters, "心肝脾肺肾")])
    draft = draft_of(LeftOut("r1", "d", "paper.txt", 1, 1, text, []))
    assert (draft.question, draft.options) == ("主藏血的脏是", options)


def test_a_rejection_is_traced_and_its_repair_shown(root):
    bank(root, [HERB, {"question": "主藏血的脏是\nA.心\nD.肝\nC.脾\nD.肺\nE.肾", "answer": "B"}])
    rejection_id = publish(root).value("SELECT rejection_id FROM rejections")
    run = partial(CliRunner().invoke, app, catch_exceptions=False)
    assert "bank.jsonl" in run(["trace", rejection_id, "--project", str(root)]).output
    shown = run(["review", "repair", rejection_id, "--answer", "B", "--reason", "misprint", "--project", str(root)])
    assert "A. 心\nB. 肝\nC. 脾\nD. 肺\nE. 肾\nKey: B" in shown.output


def test_merging_all_says_how_many_are_excluded_and_keeps_the_fuller_item(root):
    configure(root, '[sources."*"]\noptions = [4, 5]')
    bank(root, [LIVER | {"id": "short", "options": LIVER["options"][:4]}, LIVER])
    queue = queue_of(root, publish(root))
    plan = plan_for_all(queue, "merge", "duplicate", "")
    assert preview(queue, plan)["unmergeable"] == 1
    record(queue, plan.rulings)
    assert publish(root).value("SELECT list(len(options)) FROM items WHERE scored") == [5]
