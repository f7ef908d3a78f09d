"""What a bank's rows mean, and when that is in doubt."""

import json

import pytest

from support import ORGANS
from tcmqa.core.config import SourceSpec
from tcmqa.extraction.banks.rows import bank_records
from tcmqa.readers.documents.catalogue import Document

LISTED = "A.心 B.肝 C.脾 D.肺 E.肾"
CASE = "某男，目赤三日。"


@pytest.fixture
def read(tmp_path):
    def records(rows, **settings):
        (tmp_path / "a.json").write_text(json.dumps(rows))
        return bank_records(Document("a.json", tmp_path / "a.json", "", SourceSpec(**settings)))

    return records


def row(options=ORGANS, answer="A", question="问", **others):
    return {"question": question, "options": options, "answer": answer, **others}


@pytest.mark.parametrize(
    "given",
    [
        {
            "content": "问",
            **{f"option{letter}": organ for letter, organ in zip("ABCDE", ORGANS, strict=True)},
            "correct": "B",
        },
        {"title": "问", **{f"option{at}": organ for at, organ in enumerate(ORGANS)}, "正确选项": "选项B"},
        {"question": "问", "options": [{"text": organ, "isCorrect": organ == "肝"} for organ in ORGANS]},
        {"question": f"问\n{LISTED}\n答案：B\n解析：略", "id": 1},
        {"question": "问（ B ）", "options": ORGANS},
        row([f"<p>{organ}</p>" for organ in ORGANS], "<p>B</p>", "<p>问&nbsp;</p>"),
        row([f"{letter} {organ}" for letter, organ in zip("ABCDE", ORGANS, strict=True)], "B"),
        row(更正答案="B", 备注="重点", image="", case=3),
    ],
)
def test_ways_to_say_the_same(read, given):
    assert [(r.question, r.options, r.answer, r.problem, r.doubts) for r in read([given])] == [
        ("问", ORGANS, "B", None, [])
    ]


def test_html_in_cells(read):
    [record] = read([row(["10<sup>9</sup>", "a<b且c>d", "P&lt;0.05", "<img src='a.png'>", "R&D"], image="b.png")])
    assert (record.question, record.options) == ("问[图]", ["10⁹", "a<b且c>d", "P<0.05", "[图]", "R&D"])


@pytest.mark.parametrize(
    "rows",
    [
        [row(question="1.病在", 共用题干=CASE), row(question="2.治在", 共用题干="同上")],
        [{"题干": CASE, "问题": question, "选项": ORGANS, "答案": "A"} for question in ("病在", "治在")],
        [{"stem": CASE, "options": ORGANS, "questions": [{"question": q, "answer": "A"} for q in ("病在", "治在")]}],
        {"id": 1, "title": "卷一", "data": [row(question=f"{CASE}\n{q}", case=CASE) for q in ("病在", "治在")]},
    ],
)
def test_a_case_is_part_of_each_question(read, rows):
    assert [(r.question, r.options) for r in read(rows)] == [(f"{CASE}\n病在", ORGANS), (f"{CASE}\n治在", ORGANS)]


@pytest.mark.parametrize(
    "options",
    [
        [f"{letter} 型肝炎" for letter in "ABCDE"],
        ["C 片", "A 油", "B 母", "D 钙", "E 囊"],
        ["A 族油", "B 族母", "C 族片", "D 族钙", "E 族囊"],
        ["A、B", "B、C", "C、D", "D、E"],
        ["+", "++", "+++", "±", "-"],
        ["轻", "中", "重", "极重", "无"],
    ],
)
def test_options_that_stay_as_they_are(read, options):
    assert [(r.options, r.doubts) for r in read([row(options)])] == [(options, [])]


def test_placeholders(read):
    def counts(rows):
        return [len(record.options) for record in read(rows)]

    ends_in_none = row([*ORGANS[:4], "无"])
    assert counts([row([*ORGANS[:4], "N/A"]), row([*ORGANS[:3], "无", "无"])]) == [4, 3]
    assert counts([ends_in_none, ends_in_none, row()]) == [4, 4, 5]
    assert counts([ends_in_none, ends_in_none | {"answer": "E"}]) == [5, 5]
    assert "only fill" in read([ends_in_none] * 2 + [row()] * 20)[0].doubts[0]


@pytest.mark.parametrize(
    ("others", "settings", "answer", "is_doubted"),
    [
        ([], {}, "B", True),
        ([], {"answer_base": 1}, "C", False),
        ([row(answer="5.0")], {}, "C", False),
        ([row(answer=0)], {}, "D", False),
        ([row(answer="肝")], {}, "B", False),
        ([row(answer="肝"), row(answer=5)], {}, "B", True),
    ],
)
def test_a_number_that_is_an_option_and_a_position(read, others, settings, answer, is_doubted):
    record = read([row(list("23456"), 3), *others], **settings)[0]
    assert (record.answer, bool(record.doubts)) == (answer, is_doubted)
    assert record.remedy == ("answer_base = 1" if is_doubted else None)


def test_the_remedy_names_the_column_that_looks_like_answers(read):
    [record] = read([{"ask": "问", "options": ORGANS, "对错": "B", "年": 2020}], columns={"question": "ask"})
    assert record.problem == "it has no answer: no column is known to hold one"
    assert record.remedy == 'columns = { question = "ask", answer = "对错" }'


@pytest.mark.parametrize(
    ("given", "doubt"),
    [
        (row(["3月5日", "6月9日", "15-30"], question="每日用量是"), "a date"),
        (row(["5-Mar", "9-Jun", "Oct-15"]), "a date"),
        (row(["1:02", "1:03", "1:10"]), "a date"),
        (row(["45356", "15-30", "30-60"]), "a date"),
        (row(["#NAME?", "+", "++"]), "error"),
        (row(["3月17日", "4月7日", "5月12日"], question="国医节的日期是"), None),
        (row(备注="答案有争议"), "a note disputes"),
        (row(question="问（B）"), "two different answers"),
        ({"title": "第一章", "content": "问", "options": ORGANS, "answer": "A"}, "two columns"),
    ],
)
def test_doubts(read, given, doubt):
    [record] = read([given])
    assert [doubt in found for found in record.doubts] == ([True] if doubt else [])


def test_questions_are_found_in_sections_and_under_shared_options(read):
    parts = [{"sub_question": "1)．藏血的是", "answer": ["B"]}, {"sub_question": "2)．藏精的是", "answer": ["E"]}]
    group = {"share_content": "（共用备选答案）\n" + LISTED.replace(" ", "\n"), "question": parts}
    found = read([{"paper": "一", "sections": [{"name": "单选", "questions": [row()]}]}, group])
    assert [(record.question, record.options, record.answer) for record in found] == [
        ("问", ORGANS, "A"),
        ("藏血的是", ORGANS, "B"),
        ("藏精的是", ORGANS, "E"),
    ]


def test_an_item_is_not_replaced_by_the_questions_that_it_lists(read):
    assert [record.question for record in read([row(similar=[row(question="别")])])] == ["问"]


def test_no_other_column_is_advised_for_an_answer_that_names_no_choice(read):
    assert read([row(answer="A、C 均給分", accepted="AC")])[0].remedy is None


def test_several_accepted_answers_are_no_key(read):
    one, several = read([row(answer=None, acceptedAnswers=["B"]), row(answer="B", acceptedAnswers=["A", "B"])])
    assert (one.answer, one.problem) == ("B", None)
    assert several.problem.startswith("several answers are accepted")


@pytest.mark.parametrize("end", ["", "\n"])
@pytest.mark.parametrize(
    ("whole", "question"),
    [
        ({"case": CASE, "questions": [row()]}, f"{CASE}\n问"),
        ({"id": 1, "题干": CASE, "questions": [row()]}, f"{CASE}\n问"),
        ({"options": ORGANS, "questions": [{"question": "问", "answer": "A"}]}, "问"),
        ({"title": "第一套试卷", "prompt": "请作答", "试题": [row()]}, "问"),
    ],
)
def test_a_file_that_is_one_object_keeps_what_its_questions_share(tmp_path, whole, question, end):
    (path := tmp_path / "a.json").write_text(json.dumps(whole, indent=None if end else 1) + end)
    (record,) = bank_records(Document("a.json", path, "", SourceSpec()))
    assert (record.question, record.options) == (question, ORGANS)
