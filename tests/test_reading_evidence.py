"""The careful reading, on replies in many styles and on replies that are put together at random.

The replies under fixtures/replies are model-written, in the styles of real models, and model-labelled. An empty
`expected` means unreadable. With `may_be_unreadable`, the reader may decline, but never give other letters.
"""

import json
import re
import time
from pathlib import Path

import opencc
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from support import bank, publish, recorded
from tcmqa.core.text.letters import LETTERS
from tcmqa.evaluation.scores.choice_scores import _read_carefully
from tcmqa.formats.choice.polarity import Polarity, polarity_of
from tcmqa.scorers import read_choice

ROWS = [
    json.loads(line)
    for path in sorted((Path(__file__).parent / "fixtures" / "replies").glob("*.jsonl"))
    for line in path.read_text(encoding="utf-8").splitlines()
]
FORMULAS = ["麻黄汤", "桂枝汤", "小柴胡汤", "银翘散", "白虎汤"]
ASKS_TRUE, ASKS_FALSE, ASKS_UNCLEARLY = "汗出恶风者宜用", "下列说法错误的是", "孕妇禁用的是"


def read(row, change=str):
    question = row.get("question", "宜选用的是")
    options, several = list(map(change, row["options"])), len(row["expected"]) > 1
    return read_choice(change(row["reply"]), options, change(question), several=several).letters


def test_replies_are_read_right_or_not_at_all():
    faults = [
        (row["reply"], letters)
        for row in ROWS
        if (letters := read(row)) != row["expected"] and (letters or not row.get("may_be_unreadable"))
    ]
    assert faults == []


def test_script_and_width_do_not_change_a_reading():
    traditional = opencc.OpenCC("s2tw").convert
    wide = {code: code + 0xFEE0 for code in map(ord, "ABCDE(),:;?0123456789")}
    plain = [row for row in ROWS if "<" not in row["reply"]]  # special tokens have one spelling
    assert [row["reply"] for row in plain if read(row, traditional) != read(row)] == []
    assert [row["reply"] for row in plain if read(row, lambda text: text.translate(wide)) != read(row)] == []


@pytest.mark.parametrize(
    ("question", "polarity"),
    [
        ("关于附子的说法，错误的是（ ）", Polarity.NEGATIVE),
        ("下列何者不屬於補氣藥？", Polarity.NEGATIVE),
        ("下列敘述何者為非？", Polarity.NEGATIVE),
        ("下列均属五脏，除外", Polarity.NEGATIVE),
        ("除下列哪项外，均为瘀血的特征", Polarity.NEGATIVE),
        ("患者无汗而喘。不宜选用的是", Polarity.NEGATIVE),
        ("下列哪项不正确？请说明理由。", Polarity.NEGATIVE),
        ("说法错误的是\n①肝藏血\n②脾藏精", Polarity.NEGATIVE),
        ("All of the following are yin organs EXCEPT:", Polarity.NEGATIVE),
        ("Which is NOT a function of the Lung?", Polarity.NEGATIVE),
        ("患者无汗，不欲饮食，治疗应首选", Polarity.POSITIVE),
        ("咳喘不能平卧者宜用", Polarity.POSITIVE),
        ("治疗不寐的方剂是", Polarity.POSITIVE),
        ("曾被错误地诊为感冒。其证候是", Polarity.POSITIVE),
        ("下列哪项不属于五脏\n其华在爪的是", Polarity.POSITIVE),
        ("“虚则补之，不可用泻法”出自", Polarity.POSITIVE),
        ("A man cannot sleep. Which pattern is most likely?", Polarity.POSITIVE),
        ("孕妇禁用的是", Polarity.UNCLEAR),
        ("不归肝经的药物是", Polarity.UNCLEAR),
        ("不属于十八反的配伍中，说法错误的是不宜同用者", Polarity.UNCLEAR),
        ("本方的药物共有（不含药引）", Polarity.UNCLEAR),
        ("", Polarity.UNKNOWN),
        (None, Polarity.UNKNOWN),
    ],
)
def test_polarity_is_judged_on_the_asking_clause(question, polarity):
    assert polarity_of(question) is polarity


@pytest.mark.parametrize(
    ("reply", "asked_true", "asked_false", "unclear", "unknown"),
    [
        ("选项B是错误的。", "", "B", "", ""),
        ("选项B是正确的。", "B", "", "", "B"),
        ("A正确，B错误。", "A", "B", "", ""),
        ("A、C、D、E均正确，B错误。", "ACDE", "B", "", ""),
        ("A、C、D、E均错误，B正确。", "B", "", "", "B"),
        ("错误的说法是B。", "", "B", "", ""),
        ("B符合题意，A不符合题意。", "B", "B", "B", "B"),
        ("应当使用桂枝汤。", "B", "", "", "B"),
        ("答案：B。A、C、D、E均正确。", "B", "B", "B", "B"),
    ],
)
def test_what_depends_on_the_question(reply, asked_true, asked_false, unclear, unknown):
    questions = (ASKS_TRUE, ASKS_FALSE, ASKS_UNCLEARLY, None)
    readings = [read_choice(reply, FORMULAS, question).letters for question in questions]
    assert readings == [asked_true, asked_false, unclear, unknown]


@pytest.mark.parametrize(
    ("reply", "question"),
    [
        ("A. 麻黄汤：解表，不符合。\nB. 桂枝汤：符合。", "不属于解表剂的是"),
        ("A错误，B正确。", "不属于解表剂的是"),
        ("A. 麻黄汤：属于\nB. 桂枝汤", "不属于解表剂的是"),
        ("A. 麻黄汤\n主治表实。\n\nB. 桂枝", ASKS_TRUE),
        ("汗出恶风者宜用\nA. 麻黄汤\nB. 桂枝汤", ASKS_TRUE),
        ("好的，我们来分析。\n\n选项A，麻黄汤", ASKS_TRUE),
        ("这是表虚证。麻黄汤", ASKS_TRUE),
        ("我首先考虑A", ASKS_TRUE),
    ],
)
def test_the_start_of_a_discussion_is_no_answer(reply, question):
    assert read_choice(reply, FORMULAS, question).rule == "unreadable"


def test_options_may_be_given_by_letter():
    by_letter = {"B": "人参", "A": "党参"}
    assert [read_choice(reply, by_letter).letters for reply in ("A. 人参", "人参")] == ["", "B"]


def test_a_tick_belongs_to_its_own_line():
    assert read_choice("A. 麻黄汤 ✅\nB. 桂枝汤", FORMULAS, ASKS_TRUE).letters == "A"


def test_the_examples_of_the_manual():
    page = (Path(__file__).parents[1] / "docs" / "reading.md").read_text(encoding="utf-8")
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], {})
    examples = re.findall(r"\| `([^`]+)` \| ([A-E]*) ?\| `([a-z ]+)` \|", page)
    assert len(examples) > 15
    for reply, letters, rule in examples:
        question = ASKS_FALSE if rule == "called wrong" else ASKS_TRUE
        assert read_choice(reply.replace("⏎", "\n"), FORMULAS, question) == (letters, rule), reply


STATED = [
    "答案：{0}\n",
    "**正确答案：{0}. {1}**\n\n",
    "选项{0}：{1}。\n\n解析：",
    "{0}\n\n",
    "本题选{0}。",
    "故答案为{1}。",
    "The answer is ({0}). ",
    "\\boxed{{{0}}}\n",
]
DISCUSSED = [
    "选项{0}正确。",
    "选项{0}：错误。\n",
    "{0}项不符合题意。",
    "{1}（{0}）用于其他证型。",
    "{0}. {1}：主治另一种证候。\n",
    "若见高热，则答案为{0}。",
    "很多考生误选{0}。",
    "实证者应选{0}。",
    "答案{0}：{1}药力不足。\n",
    "Option {0} would fit another patient. ",
]
JUDGED = ["{0}正确。", "{0}错误。", "排除{0}。", "{0}符合题意。", "更正：应为{0}。", "可能是{0}。", "应选{0}。"]
ORDERS = st.permutations(range(5))
QUESTIONS = st.sampled_from([ASKS_TRUE, ASKS_FALSE, ASKS_UNCLEARLY, None])


def written(template, at, options=FORMULAS):
    return template.format(LETTERS[at], options[at])


@given(ORDERS, st.sampled_from(STATED), st.lists(st.sampled_from(DISCUSSED), max_size=4), QUESTIONS)
def test_a_stated_answer_outranks_any_discussion(order, stated, discussed, question):
    chosen, *others = order
    reply = written(stated, chosen) + "其他选项：\n" + "".join(map(written, discussed, others))
    assert read_choice(reply, FORMULAS, question).letters == LETTERS[chosen]


@given(ORDERS, st.sampled_from(STATED), st.lists(st.sampled_from(DISCUSSED), max_size=4), QUESTIONS, st.data())
def test_a_reply_cut_anywhere_gives_no_other_letter(order, stated, discussed, question, data):
    chosen, *others = order
    reply = written(stated, chosen) + "其他选项：\n" + "".join(map(written, discussed, others))
    cut = reply[: data.draw(st.integers(0, len(reply)))]
    assert read_choice(cut, FORMULAS, question).letters in ("", LETTERS[chosen])


@given(ORDERS, st.lists(st.tuples(st.sampled_from(STATED[:2] + JUDGED), st.integers(0, 4)), max_size=4), QUESTIONS)
def test_moving_the_options_moves_the_reading(order, parts, question):
    moved = [FORMULAS[order.index(at)] for at in range(5)]
    before = read_choice("".join(written(template, at) for template, at in parts), FORMULAS, question)
    after = read_choice("".join(written(template, order[at], moved) for template, at in parts), moved, question)
    assert set(after.letters) == {LETTERS[order[LETTERS.index(letter)]] for letter in before.letters}


@given(
    st.sampled_from(["", " ", "**", "（", "答案：", "正确答案是", "Answer: ", "Answer", "选", "【答案】"]),
    st.lists(st.sampled_from("ABCDEF"), min_size=1, max_size=5),
    st.sampled_from(["", ",", "、", " ", ", "]),
    st.sampled_from(["", ".", "。", "**", "）", "\n", "？", " ✗"]),
    st.sampled_from([FORMULAS, ["COX", "ACE", "A、B", "B", "F"]]),
    QUESTIONS,
)
def test_bare_letters_are_read_alike_in_bulk(before, letters, joint, after, options, question):
    reply = before + joint.join(letters) + after
    columns = {"output": [reply], "options": [options], "option_order": ["ABCDE"], "question": [question or ""]}
    columns["format"] = ["single_choice"]
    masks, rules = _read_carefully(pa.table(columns), pa.array([5]).to_numpy())
    in_bulk = "".join(letter for at, letter in enumerate(LETTERS) if masks[0] >> at & 1)
    assert (in_bulk, rules[0].as_py()) == read_choice(reply, options, question)


def test_a_project_reads_each_reply_with_its_question(root):
    asked = {"true": ASKS_TRUE, "false": ASKS_FALSE}
    bank(root, [{"id": name, "question": text, "options": FORMULAS, "answer": "B"} for name, text in asked.items()])
    recorded(root, "m", [{"id": name, "output": "A正确，B错误。"} for name in asked], 'protocols = ["reasoning"]')
    rows = publish(root).rows("SELECT source_id, reading, rule FROM scores JOIN item_sources USING (item_id)")
    assert sorted(tuple(row.values()) for row in rows) == [
        ("false", "B", "called wrong"),
        ("true", "A", "called correct"),
    ]


@pytest.mark.parametrize(
    "piece",
    [
        "A、",
        "A. 麻黄汤\n",
        "答案：B。",
        "B错误，",
        "应当",
        "应当选B",
        "桂枝汤",
        "\\boxed{A}",
        "<answer> ",
        "1.问题是\n",
        "（",
    ],
)
def test_time_grows_with_the_length_and_no_faster(piece):
    def seconds(length):
        start = time.process_time()
        read_choice(piece * (length // len(piece)) + "另选C", FORMULAS, ASKS_FALSE)
        return time.process_time() - start

    assert seconds(32_000) < 30 * seconds(4_000) + 0.05  # 8 times if linear, 64 if quadratic
