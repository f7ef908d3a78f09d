import pytest
from hypothesis import given
from hypothesis import strategies as st

from support import ORGANS, bank, items, metric, publish, recorded, write_jsonl
from tcmqa.core.project import Project
from tcmqa.corpus.identity import identify_choice, order_between
from tcmqa.corpus.near_copies import near_copies
from tcmqa.errors import UsageError
from tcmqa.evaluation.predictions.prompts import rotations
from tcmqa.release import review_desk
from tcmqa.release.lineage import trace

ITEM = {"id": "a", "question": "开窍于目的是", "options": ORGANS, "answer": "B"}
REVERSED = ITEM | {"id": "b", "options": ORGANS[::-1], "answer": "D"}
CASE = "患者，男，45岁。反复咳嗽3年，痰多色白，胸闷纳呆，神疲乏力，舌苔白腻，脉濡滑。治疗应首选"


def same(first, second, options=ORGANS, other_options=None):
    return identify_choice(first, options).item_id == identify_choice(second, other_options or options).item_id


def test_what_identity_ignores():
    assert same("開竅於目的是（　）。", "开窍 于目的是", ["心", "肝", "脾", "肺", "腎"], ORGANS[::-1])
    assert same("ＰａＯ２＞６０？", "PaO2>60")


@pytest.mark.parametrize(
    ("first", "second"),
    [("1.5g", "15g"), ("10⁹", "109"), ("HBsAg(+)", "HBsAg(-)"), ("1、2", "12"), ("3-5日", "35日"), ("1:2", "1.2")],
)
def test_what_identity_keeps(first, second):
    assert not same(first, second)


def test_options_that_refer_to_others_keep_their_place():
    assert same("问", "问", ["心", "肝", "以上都不是"], ["肝", "心", "以上都不是"])
    assert not same("问", "问", ["心", "肝", "脾", "A和B"], ["脾", "肝", "心", "A和B"])
    assert rotations(["心", "肝", "脾", "以上均是"]) == ["ABCD", "BCAD", "CABD"]
    assert len(rotations(["1年以下", "2年", "3年以上"])) == 3


@given(st.permutations(ORGANS), st.permutations(ORGANS))
def test_orders_map_each_option_to_itself(shown, own):
    order = order_between(identify_choice("", shown).arrangement, identify_choice("", own).arrangement)
    assert [own[ord(letter) - 65] for letter in order] == shown


@pytest.mark.parametrize(
    ("first", "second", "merges"),
    [
        ("下列哪项是麻黄的功效", "麻黄的功效是", True),
        (CASE, CASE.replace("纳呆", "纳差"), True),
        (CASE, CASE.replace("45", "54"), False),
        (CASE, CASE.replace("男", "女"), False),
        (CASE, CASE.replace("痰多", "痰不多"), False),
        ("治疗肾阴虚证应首选", "治疗肾阳虚证应首选", False),
        ("桂枝汤的君药是", "桂枝汤的臣药是", False),
    ],
)
def test_near_copies(first, second, merges):
    assert near_copies([("1", "same", first), ("2", "same", second)], 0.95) == ({"2": "1"} if merges else {})
    assert near_copies([("1", "one", first), ("2", "another", second)], 0.95) == {}


def test_copies_merge_and_keep_their_places(root):
    bank(
        root,
        [
            ITEM,
            REVERSED,
            ITEM | {"id": "c", "question": "下列开窍于目的是"},
            ITEM | {"id": "d", "question": "藏血的是"},
        ],
    )
    results = publish(root)
    assert results.value("SELECT count(*) FROM items") == 2
    assert results.value("SELECT list(line ORDER BY line) FROM item_sources") == [1, 2, 3, 4]
    assert "near" in {row["merged"] for row in results.rows("FROM merges")}


def test_a_later_shuffled_copy_changes_no_score(root):
    bank(root, [ITEM], "z.jsonl")
    item_id = publish(root).value("SELECT item_id FROM items")
    recorded(root, "by-our-id", [{"id": item_id, "output": "B"}])
    bank(root, [REVERSED], "a.jsonl")
    recorded(root, "by-copy", [{"id": "b", "output": "D", "logprobs": {"D": -0.1}}])
    (root / "sources" / "z.jsonl").unlink()
    results = publish(root)
    assert results.rows("SELECT item_id, options, answer FROM items") == [
        {"item_id": item_id, "options": ORGANS, "answer": "B"}
    ]
    assert [metric(results, model)["value"] for model in ("by-our-id", "by-copy")] == [1, 1]
    assert metric(results, "by-copy", "accuracy_logprob")["value"] == 1
    assert results.value("SELECT output FROM predictions WHERE model = 'by-copy'") == "D"


def test_a_conflict_waits_for_a_decision(root):
    bank(root, [ITEM, REVERSED | {"answer": "A"}])
    recorded(root, "m", [{"id": "a", "output": "E"}])
    results = publish(root)
    assert results.value("SELECT status FROM items") == "conflict"
    assert metric(results, "m") is None
    assert [entry["kind"] for entry in review_desk.review_queue(Project(root), results)] == ["conflict"]
    with pytest.raises(UsageError):
        review_desk.decide(Project(root), results, "a", "correct", "no such option", answer="F")
    review_desk.decide(Project(root), results, "a", "correct", "checked in the textbook", answer="E")
    results = publish(root)
    assert metric(results, "m")["value"] == 1
    assert trace(results, "a")["decisions"][0]["reason"] == "checked in the textbook"
    assert review_desk.review_queue(Project(root), results) == []


def test_corrected_text_keeps_old_ids_and_merges_with_the_clean_copy(root):
    misread = ITEM | {"options": ["心", "肚", "脾", "肺", "肾"]}
    bank(root, [REVERSED, misread])
    results = publish(root)
    old = results.value("SELECT item_id FROM item_sources WHERE source_id = 'a'")
    review_desk.decide(Project(root), results, old, "correct", "misread", options={"B": "肝"})
    recorded(root, "by-id", [{"id": old, "output": "B"}])
    recorded(root, "by-text", [{"question": misread["question"], "options": misread["options"], "output": "B"}])
    results = publish(root)
    assert results.rows("SELECT answer, status FROM items") == [{"answer": "D", "status": "kept"}]
    assert [metric(results, model)["value"] for model in ("by-id", "by-text")] == [1, 1]


def test_a_dismissed_flag_stays_dismissed_but_a_new_one_counts(root):
    bank(root, [ITEM])
    flags = [{"practitioner": name, "item": "a", "flagged": True, "reason": "选项有误"} for name in ("one", "two")]
    write_jsonl(root / "responses" / "r.jsonl", flags[:1])
    results = publish(root)
    assert "选项有误" in review_desk.review_queue(Project(root), results)[0]["why"]
    review_desk.decide(Project(root), results, "a", "keep", "it is right")
    assert publish(root).value("SELECT status FROM items") == "kept"
    write_jsonl(root / "responses" / "r.jsonl", flags)
    assert publish(root).value("SELECT status FROM items") == "flagged"


def test_suspect_keys_and_the_extraction_error_rate(root):
    listed = items(60)
    bank(root, [listed[0] | {"answer": "E" if listed[0]["answer"] != "E" else "A"}, *listed[1:]])
    for key in "xyz":
        recorded(root, key, [{"id": item["id"], "output": item["answer"]} for item in listed])
    results = publish(root)
    assert [(entry["kind"], entry["line"]) for entry in review_desk.review_queue(Project(root), results)] == [
        ("suspect key", 1)
    ]
    for at, entry in enumerate(review_desk.draw_checks(Project(root), results, 5, seed=0)[:4]):
        review_desk.record_check(Project(root), entry["item_id"], "ok" if at else "wrong", None)
    rate = publish(root).rows("FROM corpus_metrics WHERE metric = 'extraction_error_rate'")[0]
    assert (rate["value"], rate["n"]) == (0.25, 4)
    assert rate["ci_low"] < 0.25 < rate["ci_high"]
