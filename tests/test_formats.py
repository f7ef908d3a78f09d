import json
import shutil
from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from support import bank, configure, items, metric, publish, recorded
from tcmqa import scorers
from tcmqa.core.config.settings import Hard
from tcmqa.core.project import Project
from tcmqa.corpus.distractors import could_be_meant
from tcmqa.evaluation.scores.hard_subsets import difficulty, forget_hard_subsets
from tcmqa.evaluation.study_pool import study_pool
from tcmqa.formats import Question, Rules, cloze, entities, open_label, prescription
from tcmqa.formats.label_matcher import LabelMatcher, distinct, exact_f1

LABELS = st.lists(st.text("气血阴阳虚瘀", min_size=1, max_size=4), max_size=4).map(distinct)


def test_worked_values_of_the_method():
    assert scorers.character_f1("气滞血瘀", "气滞血瘀证") == pytest.approx(8 / 9)
    assert scorers.character_f1("气滞血瘀", "肝气郁结") == 1 / 4
    assert scorers.character_f1("肝肾阴虚", "肝肾阳虚") == 0.75
    assert scorers.tolerant_f1(["肝肾阴虚"], ["肝肾阳虚"]).f1 == 1
    assert scorers.tolerant_f1(["肝肾阴虚"], ["肝肾阳虚"], guarded=True).f1 == 0
    assert scorers.tolerant_f1(["心慌"], ["心悸"], synonyms={"心慌": "心悸"}).f1 == 1
    assert difficulty(np.array(0.1), np.array(0.09), Hard()) == pytest.approx(0.945)


def test_tau_is_compared_exactly():
    ours, theirs = "一二三四五六七八九十", "一二三四五六七甲乙丙"
    assert scorers.tolerant_f1([ours], [theirs], 0.7).f1 == 1
    assert LabelMatcher([ours], [theirs], Rules(name="linglan")).pairs() == []


@given(LABELS, LABELS)
def test_matching_is_as_large_as_brute_force_finds(predicted, gold):
    padded = [*gold, *[""] * len(predicted)]
    best = max(
        sum(10 * exact_f1(*pair) >= 7 for pair in zip(predicted, order, strict=True))
        for order in set(permutations(padded, len(predicted)))
    )
    assert len(LabelMatcher(predicted, gold, Rules()).pairs()) == best


def test_linglans_released_rules():
    linglan = Rules(name="linglan")
    assert cloze.score("汗汗汗", "汗", linglan).measures["f1"] == 1
    assert cloze.score("汗汗汗", "汗", Rules()).measures["f1"] == 0.5
    gold = scorers.read_herbs("柴胡12g")
    assert [prescription.score(None, gold, rules).measures["dose_mae"] for rules in (linglan, Rules())] == [0, None]


@pytest.mark.parametrize(
    ("rules", "predicted", "gold", "scores"),
    [
        ("linglan", ["血瘀"], ["气滞血瘀证"], (1, 1, 1)),
        ("linglan", ["肝肾阴虚证"], ["肝肾阳虚证"], (1, 1, 1)),
        ("linglan", ["气虚证"], ["血虚证"], (0, 0, 0)),
        ("linglan", ["血瘀证"], ["气滞血瘀"], (1, 1, 1)),
        ("linglan", ["肝郁", "脾虚"], ["肝郁脾虚"], (1 / 2, 1, 2 / 3)),
        ("linglan", ["肝郁", "肝郁"], ["肝郁"], (1 / 2, 1, 2 / 3)),
        ("linglan", ["肝郁", "脾虚"], ["肝郁脾虚", "肝郁气滞"], (1 / 2, 1 / 2, 1 / 2)),  # the first takes the first
        ("method", ["肝郁", "脾虚"], ["肝郁脾虚"], (0, 0, 0)),
        ("linglan-containment", ["肝郁", "脾虚"], ["肝郁脾虚"], (1, 1, 1)),
        ("linglan-containment", ["肝郁脾虚"], ["肝郁", "脾虚"], (1, 1, 1)),
        ("linglan-containment", ["肝郁", "脾虚", "血瘀"], ["肝郁脾虚", "痰湿"], (2 / 3, 1 / 2, 4 / 7)),
        ("linglan-containment", ["肝肾阴虚"], ["肝肾阳虚"], (0, 0, 0)),
        ("linglan-containment", ["血瘀证"], ["气滞血瘀"], (0, 0, 0)),
    ],
)
def test_labels_under_each_rule(rules, predicted, gold, scores):
    measures = open_label.score(predicted, gold, Rules(name=rules)).measures
    assert (measures["precision"], measures["recall"], measures["f1"]) == pytest.approx(scores)


def test_doses_by_containment():
    """Each herb's error is taken against its first match, while the cosine pairs herbs one to one."""
    predicted, gold = scorers.read_herbs("生甘草3g、炙甘草4g"), scorers.read_herbs("甘草6g")
    measures = prescription.score(predicted, gold, Rules(tau=1, name="linglan-containment")).measures
    assert (measures["f1"], measures["dose_mae"], measures["dose_cosine"]) == pytest.approx((1, 2.5, 3 / 5))


@pytest.mark.parametrize(("rules", "f1"), [("method", 2 / 4), ("linglan", 2 / 3), ("linglan-containment", 2 / 3)])
def test_entity_types_that_were_not_asked_for(root, rules, f1):
    row = {"id": "e", "format": "extraction", "question": "头痛，舌红", "answer": {"症状": ["头痛"]}}
    bank(root, [row | {"entity_types": ["症状", "方剂"]}])
    configure(root, f'[scoring]\nrules = "{rules}"')
    recorded(root, "m", [{"id": "e", "output": '{"症状": ["头痛"], "方剂": ["头痛"], "舌象": ["舌红"]}'}])
    assert metric(publish(root), "m", "f1")["value"] == pytest.approx(f1)


@pytest.mark.parametrize(
    ("written", "herbs"),
    [
        ("赤白芍", "赤芍 白芍"),
        ("生熟地", "生地 熟地"),
        ("蒼白朮", "苍术 白术"),
        ("煅龙牡", "煅龙骨 煅牡蛎"),
        ("焦三仙", "焦山楂 焦神曲 焦麦芽"),
        ("乳没", "乳香 没药"),
        ("二冬", "天冬 麦冬"),
        ("羌独活", "羌活 独活"),
        ("炒谷麦芽", "炒谷芽 炒麦芽"),
        ("制川草乌", "制川乌 制草乌"),
        ("生炒薏苡仁", "生薏苡仁 炒薏苡仁"),
        ("黄芪党参", "黄芪 党参"),
        ("炙黄芪炒白术茯苓", "炙黄芪 炒白术 茯苓"),
        ("白及和白芍", "白及 白芍"),
        ("赤白芍、丹参", "赤芍 白芍 丹参"),
        ("紫花地丁、生地榆、茯苓皮", "紫花地丁 生地榆 茯苓皮"),
        ("白花蛇舌草", "白花蛇舌草"),
        ("鬼箭羽凌霄花", "鬼箭羽凌霄花"),  # names that are not known are not guessed at
    ],
)
def test_herbs_that_share_a_dose(written, herbs):
    expected = [{"herb": herb, "dose_grams": 10} for herb in herbs.split()]
    texts = [written + dose for dose in ("各10g", "：各10克", "（各10g）", "10g（各）")]
    named = [{written: "各10g"}, {f"{written}各": 10}, [{"药名": written, "剂量": "各10g"}]]
    for form in texts + named:
        assert scorers.read_herbs(form) == expected, form


@pytest.mark.parametrize(
    ("dose", "grams"),
    [
        ("1,5g", 1.5),
        ("1，5克", 1.5),
        ("1。5g", 1.5),
        ("1,5", 1.5),
        ("0,5~1,5g", 1),
        ("0,125g", 0.125),
        ("1,500mg", 1.5),
        ("1,500g", None),
    ],
)
def test_a_comma_in_a_dose(dose, grams):
    expected = [{"herb": "细辛", "dose_grams": grams}, {"herb": "甘草", "dose_grams": 6}]
    for reply in (f"处方：细辛{dose}，甘草6g", json.dumps({"处方": {"细辛": dose, "甘草": 6}})):
        assert prescription.FORMAT.read(reply, Question("")) == expected, reply
    assert scorers.read_herbs([{"herb": "细辛", "dose": dose}, "甘草6g"]) == expected


@pytest.mark.parametrize(
    ("text", "doses"),
    [
        ("柴胡12g 黄芩 9克", {"柴胡": 12, "黄芩": 9}),
        ("赤芍、白芍各10克，甘草6~9g", {"赤芍": 10, "白芍": 10, "甘草": 7.5}),
        ("石膏30g（先煎）；大枣3枚；三七粉（冲服）：３ｇ", {"石膏": 30, "大枣": None, "三七粉": 3}),
        ("1. 五味子三钱\n2. 半夏 500mg\n水煎服，每日1剂", {"五味子": 9, "半夏": 0.5}),
        ("小柴胡汤加减：12g柴胡、黄芩（6~9克，后下）", {"柴胡": 12, "黄芩": 7.5}),
        ("| 序号 | 药名 | 剂量 | 功效 |\n| 1 | 柴胡 | 12g | 疏肝 |\n| 2 | 附子 | 9g | 回阳 |", {"柴胡": 12, "附子": 9}),
        ("赤白芍10g，甘草6,5g", {"赤白芍": 10, "甘草": 6.5}),
        ("黄芪10,5g甘草", {"黄芪": None, "甘草": None}),
        ("黄芪10,5g甘草6g", {"黄芪": 10.5, "甘草": 6}),
        ("柴胡12g,2,5g细辛", {"柴胡": 12, "细辛": 2.5}),
        ("黄芪30g，当归6g。七剂，水煎服，日1剂，日2次，分2次服，忌辛辣。", {"黄芪": 30, "当归": 6}),
        ("当归一两二钱，白术二钱五分，甘草一钱半，三七3g", {"当归": 36, "白术": 7.5, "甘草": 4.5, "三七": 3}),
        ("薄荷6g后下桔梗6g", {"薄荷": 6, "桔梗": 6}),
        ("柴胡12,黄芩9，3剂", {"柴胡": 12, "黄芩": 9}),
        ("附子 先煎30分钟 10g，甘草6g", {"附子": 10, "甘草": 6}),
        ("生赭石 30g 轧细，两面针15g，半枝莲20g", {"生赭石": 30, "两面针": 15, "半枝莲": 20}),
    ],
)
def test_doses_as_doctors_write_them(text, doses):
    assert {herb["herb"]: herb["dose_grams"] for herb in scorers.read_herbs(text)} == doses


def test_prescription_scores():
    scores = scorers.prescription_scores("炒白芍3g、大枣5枚、干姜4g", "白芍4g、大枣3枚、甘草3g")
    assert scores["f1"] == pytest.approx(2 / 3)
    assert scores["dose_cosine"] == pytest.approx(12 / 25)
    assert (scores["dose_mae"], scores["doses_left_out"]) == (1, 2)


@pytest.mark.parametrize(
    "reply",
    [
        '<think>{"辨证": "错的"}</think>```json\n{"辨证": ["肝郁", "脾虚"], "处方": {"柴胡": "12g", "甘草": 6},}\n```',
        "｛“辨证”：“肝郁，脾虚”，“处方”：“柴胡12g，甘草6g”｝",
        '{"证型": "肝郁；脾虚", "处方": [{"药名": "柴胡", "剂量": "12克"}, {"herb": "甘草", "dose_grams": 6}]}',
        "**辨证**：肝郁、脾虚。\n**治法**：疏肝\n**处方**：\n- 柴胡：12g\n- 甘草：6g\n煎法：水煎",
        "### 一、辨证\n肝郁、脾虚\n\n### 二、处方\n1. 柴胡 12g，疏肝解郁\n2. 甘草 6g，调和诸药",
        "辨证：肝郁，脾虚，治法：疏肝 处方：柴胡12g，甘草6g",
        "一、辨证：肝郁、脾虚。患者情志不畅，故见胁痛。\n二、处方：柴胡12g、甘草6g",
    ],
)
def test_joint_replies_as_models_write_them(reply):
    assert open_label.FORMAT.read(reply, Question("", "辨证")) == ["肝郁", "脾虚"]
    assert prescription.FORMAT.read(reply, Question("")) == [
        {"herb": "柴胡", "dose_grams": 12},
        {"herb": "甘草", "dose_grams": 6},
    ]


def test_entities_count_repeats_and_cloze_counts_words():
    predicted = entities.FORMAT.read("症状：头痛，头痛，口渴；舌脉：舌红", Question(""))
    assert scorers.entity_f1(predicted, [{"entity": "头痛", "type": "症状", "count": 3}]) == pytest.approx(
        (2 / 4, 2 / 3, 4 / 7)
    )
    assert scorers.character_f1("liver qi", "Liver blood") == 0.5
    assert open_label.FORMAT.read('{"治法": "疏肝"}', Question("", "辨证")) is None


def test_formats_in_a_project(root):
    rows = [
        {"id": "c", "format": "cloze", "question": "肝开窍于____。", "answer": "目"},
        {"id": "l", "format": "open_label", "question": "病案一", "answer": ["心悸", "肝肾阴虚"]},
        {"id": "p", "format": "prescription", "question": "病案一", "answer": [{"herb": "柴胡", "dose_grams": 12}]},
        {"id": "empty", "format": "open_label", "question": "病案二", "answer": []},
    ]
    bank(root, rows)
    (root / "synonyms.csv").write_bytes("心慌,心悸\n".encode("gbk"))
    configure(root, '[scoring]\nsynonyms = "synonyms.csv"')
    recorded(
        root,
        "m",
        [
            {"id": "c", "output": "答案：目"},
            {"id": "l", "output": "心慌、肝肾阳虚"},
            {"id": "p", "output": "抱歉，无法给出。"},
        ],
    )
    results = publish(root)
    assert metric(results, "m", "f1_guarded", task="open_label")["value"] == 0.5
    assert metric(results, "m", "unreadable", task="prescription")["value"] == 1
    assert metric(results, "m", "dose_mae") is None
    assert metric(results, "m", "macro_average")["value"] == pytest.approx(2 / 3)
    assert "rules:method" in metric(results, "m", "macro_average")["signature"]
    assert results.rows("SELECT line, reason FROM rejections") == [{"line": 4, "reason": "its gold answer is empty"}]


def test_a_linglan_hard_set_only_marks_membership(root):
    rows = [
        {"id": f"syndrome_000{at}", "task": "syndrome", "病历文本": f"病案{at}", "answer": "气虚证"} for at in range(3)
    ]
    bank(root, rows, "fullset/reasoning/a.jsonl")
    bank(root, rows[:1], "hardset/reasoning/a.jsonl")
    results = publish(root)
    assert results.value(
        "SELECT [count(*), count(*) FILTER (slice = 'hard')] FROM item_sources "
        "LEFT JOIN (FROM slices WHERE slice = 'hard') USING (item_id)"
    ) == [3, 1]


def test_a_hard_subset_stays_fixed_until_rebuilt(root):
    listed = bank(root, items(12))
    configure(root, "[hard]\nsize = 2")

    def add(key, misses):
        recorded(
            root,
            key,
            [{"id": item["id"], "output": "" if at in misses else item["answer"]} for at, item in enumerate(listed)],
        )

    def hard():
        return publish(root).value(
            "SELECT list(line ORDER BY line) FROM slices JOIN item_sources USING (item_id) WHERE slice = 'hard'"
        )

    add("a", {0, 1, 2, 3})
    add("b", {0, 1, 4})
    assert hard() == [1, 2]
    for key in "cde":
        add(key, {2, 3})
    assert hard() == [1, 2]
    assert metric(publish(root), "a", "hard_gap", "hard")["value"] == pytest.approx(8 / 12)
    assert len(study_pool(Project(root), None, hard=True)) == 2
    forget_hard_subsets(Project(root))
    assert hard() == [3, 4]


@pytest.mark.parametrize(
    ("label", "gold", "is_meant"),
    [("肾气不足", "肾气虚证", True), ("湿热蕴结证", "湿热壅阻", True), ("肝火犯胃", "寒邪犯胃", False)],
)
def test_a_distractor_must_not_mean_the_gold(label, gold, is_meant):
    assert could_be_meant(label, [gold], Rules()) == is_meant


@pytest.mark.slow
def test_decision_recognition_with_a_real_encoder(root):
    labels = [
        "肝气郁结证",
        "肝郁气滞证",
        "脾胃虚寒证",
        "肾阳不足证",
        "痰湿阻肺证",
        "心血瘀阻证",
        "风热犯表证",
        "湿热下注证",
        "肝火上炎证",
        "脾不统血证",
        "肺阴亏耗证",
    ]
    rows = [
        {"format": "open_label", "task": "syndrome", "question": f"病案{at}", "answer": [label]}
        for at, label in enumerate([*labels, "Friday"])
    ]
    bank(root, rows)
    (root / "synonyms.csv").write_text("肝气郁结证,肝郁气滞证", encoding="utf-8")
    encoder = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
    configure(root, f'[scoring]\nsynonyms = "synonyms.csv"\n[recognition]\ntasks = ["syndrome"]\nencoder = "{encoder}"')
    query = "SELECT i.*, c.answer AS gold FROM items i JOIN items c ON c.item_id = i.derived_from ORDER BY i.item_id"
    results = publish(root)
    built = results.rows(query)
    assert len(built) >= 6
    for item in built:
        assert len(set(item["options"])) == 4
        assert [item["options"][ord(item["answer"]) - 65]] == json.loads(item["gold"])
        assert not set(labels[:2]) <= set(item["options"])
    assert results.value("SELECT count(*) FROM rejections WHERE stage = 'recognition' AND line = 12") == 1
    shutil.rmtree(root / ".tcmqa")
    assert publish(root).rows(query) == built


@pytest.mark.parametrize("between", ["", "\n"])
def test_a_json_list_after_the_answers_label_is_read_as_json(between):
    herbs = [{"herb": "人参", "dose_grams": 9}, {"herb": "白术", "dose_grams": 12}]
    listed = f",{between}".join(json.dumps(herb, ensure_ascii=False) for herb in herbs)
    for label in ("答案", "处方"):
        assert prescription.FORMAT.read(f"{label}：[{listed}]", Question("")) == herbs
