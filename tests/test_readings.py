import math

import pytest

from support import ORGANS, bank, metric, publish, recorded
from tcmqa.scorers import read_choice, scan

HERBS = ["人参", "黄芪", "白术", "维生素B", "炙甘草"]


@pytest.mark.parametrize(("reply", "letters"), [("Answer: C", "AC"), ("C, B, B", "BC"), ("Ｃ", ""), ("DNA", "AD")])
def test_the_scan_is_literal(reply, letters):
    assert scan(reply) == letters


@pytest.mark.parametrize(
    ("reply", "letters"),
    [
        ("C", "C"),
        ("（Ｃ）", "C"),
        ("**C**", "C"),
        ("c", "C"),
        ("C. 白术", "C"),
        ("Answer: C", "C"),
        ("The correct answer is (C).", "C"),
        ("正確答案為：Ａ、Ｃ和Ｅ", "ACE"),
        ("A, C, and E", "ACE"),
        ("A. 人参\nC. 白术", "AC"),
        ('```json\n{"answer": ["A", "C"]}\n```', "AC"),
        (r"因此 \boxed{C}", "C"),
        ("不选A，应选C", "C"),
        ("A不对，选C", "C"),
        ("<think>答案是A</think>\nC", "C"),
        ("答案：A。等等，不对，应该选C", "C"),
        ("答案是A。更正：答案是C", "C"),
        ("答案：C\n解析：若为气虚则选A，B项错误。", "C"),
        ("C\n\n问题：下一题\n答案：A", "C"),
        ("与DNA和维生素B无关，故选C", "C"),
        ("B超检查无意义，答案为C", "C"),
        ("A项错误，B项错误，C项正确。", "C"),
        ("A patient like this needs C", "C"),
        ("白术", "C"),
        ("维生素B", "D"),
        ("答案：炙甘草", "E"),
        ("应当使用黄芪。", "B"),
        ("人参、白术", "AC"),
        ("答案是A-C", "ABC"),
        ("A. C. E.", "ACE"),
        ("答案：\n- A\n- C", "AC"),
        ("答案：A（人参）和C（白术）", "AC"),
        ("答案：A 而 B 是干扰项", "A"),
        ("A. 人参，B. 黄芪用于表虚", "A"),
        ("答案：C，A、B均不对", "C"),
        ("正确答案不是A，而是C", "C"),
        ("答案：A（错误）→ C（正确）", "C"),
        ("答案：C\n\n2. 下列哪项补气\nA. 人参\n答案：A", "C"),
        ("好的。\n题目：补气的是\n答案：C", "C"),
        ("答案：A，也可能是B", ""),
        ("请选择A、B、C、D、E中的一个", ""),
        ("除了A都对", ""),
        ("不宜用黄芪", ""),
        ("", ""),
        ("A或C", ""),
        ("答案：F", ""),
        ("A. 白术", ""),
        ("不是黄芪", ""),
        ("抱歉，我无法回答。", ""),
        ("<think>答案是A，但是", ""),
        ("A看似合理。答案：无正确选项", ""),
        ("A. 人参\nB. 黄芪\nC. 白术\nD. 维生素B\nE. 炙甘草", ""),
    ],
)
def test_careful_reading(reply, letters):
    reading = read_choice(reply, HERBS)
    assert reading.letters == letters
    assert (reading.rule == "unreadable") == (not letters)


def test_first_token_and_set_metrics(root):
    keys = ["B", "A", "C", "D", "ABC", "DE"]
    bank(root, [{"id": at, "question": f"第{at}问", "options": ORGANS, "answer": key} for at, key in enumerate(keys)])
    half = math.log(0.25)
    tops = [
        {"A": math.log(0.4), "B": half, " B": half},
        {"B": -1.0, "Ａ": -1.0},
        {"答": -0.1},
        {"D": -2.0, "的": -0.2},
        {"A": -1.0},
        {"A": -1.0},
    ]
    outputs = ["Answer: B", "A", "无", "D", "AD", ""]
    rows = [
        {"id": at, "output": output, "logprobs": top}
        for at, (output, top) in enumerate(zip(outputs, tops, strict=True))
    ]
    recorded(root, "m", rows, 'protocols = ["tcmqa", "reasoning"]')
    recorded(root, "plain", [{"id": at, "output": output} for at, output in enumerate(outputs)])
    results = publish(root)
    expected = {
        ("accuracy", "single"): 2 / 4,
        ("accuracy_read", "single"): 3 / 4,
        ("accuracy_logprob", "single"): 3 / 4,
        ("logprob_tie", "single"): 1 / 4,
        ("first_token_is_letter", "single"): 2 / 4,
        ("unreadable", "all"): 2 / 6,
        ("precision", "multi"): 1 / 4,
        ("recall", "multi"): 1 / 6,
        ("f1", "multi"): 1 / 5,
        ("options_named", "multi"): 1,
    }
    assert {name: metric(results, "m", *name, protocol="tcmqa")["value"] for name in expected} == pytest.approx(
        expected
    )
    assert metric(results, "m", "accuracy", "single", protocol="reasoning")["value"] == 3 / 4
    margins = results.value(
        "SELECT list(margin ORDER BY margin) FROM scores WHERE model = "
        "'m' AND protocol = 'tcmqa' AND margin IS NOT NULL"
    )
    assert margins == pytest.approx([0, math.log(0.5 / 0.4)])
    assert metric(results, "plain", "accuracy_logprob", "single") is None
    assert metric(results, "plain", "f1", "all") is None
    assert results.value(
        "SELECT value FROM corpus_metrics WHERE metric = 'chance' AND slice = 'multi'"
    ) == pytest.approx(1 / 26)
