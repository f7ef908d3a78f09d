"""What counts as an item in a training record, and what does not."""

import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import overlap_dresses as dresses
from harness import real_rows
from overlap_support import CASE, CHOICES, FILLER, ITEMS, asked, choice, matcher
from tcmqa.core.text.normal_forms import comparable
from tcmqa.evaluation.overlap.findings import KINDS, SEEN
from tcmqa.evaluation.overlap.forms import forms_of
from tcmqa.evaluation.overlap.matcher import Matcher
from tcmqa.evaluation.overlap.reading.records import text_of


def kinds(record, using=None):
    found = sorted((using or matcher()).find([text_of(record)]), key=lambda hit: -KINDS.index(hit.kind))
    return {hit.item_id: hit.kind for hit in found}


def seen(record, using=None):
    return {name for name, kind in kinds(record, using).items() if kind in SEEN}


def paper(name, question=None, answer=None):
    item = ITEMS[name]
    return f"{question or item.question}\n{dresses.listed(item.options)}\n答案：{answer or item.answer}"


@pytest.mark.parametrize("dress", [dresses.alpaca, dresses.traditional, dresses.shuffled, dresses.nested])
def test_an_item_is_found_in_any_dress_and_no_other_with_it(dress):
    for item in CHOICES:
        found = kinds(dress(item, random.Random(1)))
        assert {name: kind for name, kind in found.items() if kind in SEEN} == {item.item_id: "whole_item"}


@pytest.mark.parametrize("dress", [dresses.prose, dresses.chat])
def test_question_and_answer_need_no_options(dress):
    for seed in range(8):
        for item in CHOICES:
            assert seen(dress(item, random.Random(seed))) == {item.item_id}


@pytest.mark.parametrize(
    ("name", "record"),
    [
        ("long", "外感风寒表实而见恶寒无汗，头身疼痛者，宜选用的方剂为：**麻黄汤**"),
        ("long", "治疗外感风寒表实而见恶寒无汗、头身痛者，应首选的方剂是麻黄汤。"),
        ("long", {"output": f"{FILLER * 60}故用麻黄汤。", "instruction": ITEMS["long"].question}),
        ("long", {ITEMS["long"].question: "麻黄汤"}),
        ("organ", "主藏血而调节血量的脏是肝。"),
        ("dose", "12. ３岁小儿服用汤剂时，每日的适宜药量是 150㎖"),
        ("formula", f"{CASE}\n1. 其病位在\nA. 肝 B. 胆\n2. 治疗应首选\nA. 柴胡疏肝散 B. 逍遥散"),
        ("pattern", f"{CASE}\n（1）其病位在\nA. 肝 B. 胆\n（2）其证候是\nA. 肝郁气滞 B. 寒凝"),
        ("cloze", "须知十八反中甘草不宜与海藻同时入煎。"),
        ("cloze", {"q": ITEMS["cloze"].question, "a": "海藻"}),
        ("labels", {"q": ITEMS["labels"].question, "a": "此为脾气虚弱，心血不足。"}),
    ],
)
def test_seen(name, record):
    assert seen(record) == {name}


@pytest.mark.parametrize(
    "record",
    [
        paper("dose", "13岁小儿服用汤剂时每日的适宜药量是"),
        paper("dose", "5岁小儿服用汤剂时每日的适宜药量是"),
        "3岁小儿服用汤剂时每日的适宜药量是1150ml",
        "3岁小儿服用汤剂时每日的适宜药量是0.150ml",
        paper("long", "治疗外感风寒表实而见恶寒有汗、头身疼痛者，应首选的方剂是"),
        paper("long", "治疗外感风热表实而见恶寒无汗、头身疼痛者，应首选的方剂是"),
        paper("yin", "症见腰膝酸软、头晕耳鸣而属肾阳不足者宜服"),
        paper("multi", "不属于奇恒之腑的器官有"),
        paper("short", "薄荷的功效不包括"),
        paper("short", "薄荷的功效是，除外"),
        paper("short", "下列哪项不是“薄荷”的功效"),
        paper("twin", "间接耗伤人体津液而导致口渴的病邪是", "B"),
        "留兰薄荷的功效是疏散风热。",
        "薄荷的功效是不疏散风热。",
        f"谈到薄荷的功效，{FILLER * 3}桑叶能疏散风热。",
        {"q": ITEMS["organ"].question, "a": "这与肝胆湿热、肝气郁结都无关。"},
        {"q": ITEMS["within"].question, "a": f"你问{ITEMS['within'].question}哪一味，我不知道。"},
        {"q": ITEMS["multi"].question, "a": "女子胞"},
        {"q": ITEMS["all"].question, "options": ["头晕", "乏力", "以上都是"]},
        "下列说法正确的是\nA. 胃主受纳\nB. 胆主决断\nC. 小肠主液\nD. 肺主宣发而朝百脉主治节\n答案：A",
        f"{CASE}\n其病位在\nA. 肝 B. 胆\n解析：证属肝郁气滞，方用柴胡疏肝散。",
        f"{CASE}若兼见口苦，其证候是肝郁气滞",
        {"q": ITEMS["labels"].question, "a": "心血不足"},
        "须知十八反中甘草不宜与海带同时入煎。",
        {"text": f"{FILLER * 50}{ITEMS['long'].question}什么？{FILLER * 50}麻黄汤。", "title": "麻黄汤"},
        f"1. {ITEMS['long'].question}\n2. 太阳伤寒用\nA. 麻黄汤",
    ],
    ids=lambda record: None if isinstance(record, dict) else str(len(record)),
)
def test_not_seen(record):
    assert seen(record) == set()


def test_a_question_alone_and_options_alone_are_weaker_kinds():
    assert kinds(ITEMS["long"].question) == {"long": "question_only"}
    assert kinds(paper("short", "桑叶的功效是")) == {"short": "options_only"}
    assert kinds(paper("organ", "主纳气的是")) == kinds("下列说法正确的是") == {}


def test_records_do_not_run_into_each_other():
    found = matcher().find([ITEMS["long"].question, "麻黄汤", "", "\x1d", text_of(asked("short"))])
    assert [(hit.text, hit.kind) for hit in found] == [(0, "question_only"), (4, "question_and_answer")]


def test_one_items_question_is_no_misprint_of_its_twin():
    twin = ITEMS["twin"]._replace(item_id="other", question=ITEMS["twin"].question.replace("直", "间"), answer="B")
    assert seen([twin.question, twin.options], Matcher([ITEMS["twin"], twin])) == {"other"}


def test_an_item_without_words_is_named():
    assert Matcher([ITEMS["long"], choice("marks", "？", "。 ， ！ ； 、", "A")]).unsought == ["marks"]


@given(st.text("肝臟氣气⻩0159ａm℃㎎+-%～，。？ \u3000\n", max_size=12))
def test_texts_are_compared_as_copies_are(text):
    text = "".join(part + "药" if part.isdigit() else part for part in text) + "1.5、2∶3"
    forms = forms_of([text])
    assert forms.plain[: forms.record_starts[1]] == comparable(text)


@settings(max_examples=60)
@given(st.sampled_from(CHOICES), st.integers(), st.text(FILLER + "A1 \n\\{[\x1d\0𠀀", max_size=30))
def test_spacing_punctuation_and_other_fields_change_nothing(item, seed, noise):
    rng = random.Random(seed)

    def spaced(text):
        return "".join(part + (rng.choice(["", "", " ", "，"]) if part >= "\u4e00" else "") for part in text)

    question = item.question.replace("\n", "")
    record = [noise, " ".join(question) if not any(map(str.isdigit, question)) else question]
    assert item.item_id in seen([*record, *map(spaced, rng.sample(item.options, 5))])


def test_real_items_are_found_in_other_dress(data):
    rows = [row for row in real_rows("mtcmb/TCM-ED-A.jsonl")[:400] if row["answer"] in row["options"]]
    items = [
        dresses.Choice(str(row["id"]), "single_choice", row["question"], [*row["options"].values()], row["answer"])
        for row in rows
    ]
    using, rng = Matcher(items), random.Random(0)
    for dress in (dresses.traditional, dresses.shuffled, dresses.prose):
        hits = using.find([text_of(dress(item, rng)) for item in items])
        found = {hit.text for hit in hits if hit.kind in SEEN and hit.item_id == items[hit.text].item_id}
        assert len(found) >= 0.95 * len(items)
