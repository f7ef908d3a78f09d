"""Our readers neither crash nor run away, whatever they are given."""

import json
import os
import resource
import subprocess
import sys

import hypothesis
import pytest
from hypothesis import given
from hypothesis import strategies as st

from model_readers import model_of
from support import ORGANS, read_text, records_of
from tcmqa.errors import InputError
from tcmqa.extraction.banks.stated_items import question_and_options
from tcmqa.formats import Question, Rules
from tcmqa.formats.registry import open_formats
from tcmqa.scorers import read_choice, read_herbs

PIECES = [
    *"\n\n\n\n \t.、,:()【】#-~{}[]\"'ABCDEJab①②甲²٣0129心肝是或各克",
    *[
        "答案：",
        "解析：",
        "难度：",
        "参考答案\n",
        "更正",
        "第2题",
        "题号 ",
        "1-5 ",
        "共用题干",
        "共用备选答案",
        "一、",
        "B1型题",
        "案例：",
        "承上题",
    ],
    *[
        "\n1.问",
        "\n2.问",
        "\n(1)问",
        "\nA.心 B.肝 C.脾 D.肺 E.肾\n",
        "\n答案：B\n",
        "患者，男，30岁，头痛三日，伴发热。",
        "<think>",
        "√",
        "\nIV.",
        "\n十二、",
        "故选B。",
        "更正为",
        "处方",
        "12g",
        "十",
        "两",
        "null",
    ],
]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=40).map("".join)
thorough = hypothesis.settings(max_examples=int(os.environ.get("TCMQA_FUZZ_EXAMPLES", "500")))


@thorough
@given(TEXTS, TEXTS)
def test_exam_text_and_keys(text, key):
    for _, options, answer in read_text(text, key)[0]:
        assert len(options) == 5
        assert set(answer) <= set("ABCDE")


@thorough
@given(TEXTS)
def test_replies_doses_and_bank_cells(text):
    assert set(read_choice(text, ORGANS).letters) <= set("ABCDE")
    assert all(herb["herb"] and (herb["dose_grams"] or 0) >= 0 for herb in read_herbs(text))
    for format_ in open_formats().values():
        gold = format_.gold("中药：柴胡12g")
        assert 0 <= format_.score(format_.read(text, Question("", "处方")), gold, Rules()).measures["f1"] <= 1
    try:
        assert isinstance(question_and_options({"question": text, "options": text[::2]})[1], list)
    except InputError as error:
        assert "labelled" in str(error)


LINES = st.lists(st.integers(-1, 8), max_size=3)
QUOTES = st.sampled_from(["", "1.", "2", "A.", "B.", "C.", "B", "答案：", "√", "心", " ", "①", "1-5", "十"])
ANSWERS = st.fixed_dictionaries({"line": st.integers(0, 6), "label": QUOTES, "text": QUOTES})
ITEMS = st.fixed_dictionaries(
    {
        "case": LINES,
        "number": QUOTES,
        "question": st.just([1, 1]) | LINES,
        "options": st.just([2, 2]) | LINES,
        "markers": st.just(["A.", "B.", "C.", "D.", "E."]) | st.lists(QUOTES, max_size=12),
        "answer": st.none() | ANSWERS,
        "explanation": LINES,
    }
)
KEYS = st.fixed_dictionaries({"lines": LINES, "entries": st.lists(st.tuples(QUOTES, QUOTES), max_size=4)})


@thorough
@given(TEXTS, st.lists(ITEMS, max_size=3), st.lists(KEYS, max_size=2), st.sampled_from(["llm", "assisted", "both"]))
def test_any_reply_gives_only_the_documents_text(text, items, keys, mode):
    text = f"1.问\nA.心 B.肝 C.脾 D.肺 E.肾\n{text}"
    model = model_of(lambda prompt: json.dumps({"items": items, "keys": keys}), mode)
    for record in records_of(text, model=model):
        assert set("".join([record.question, *record.options])) <= set(f"{text}（　） ")


RUNAWAY = """
import sys
from support import ORGANS, read_text
from tcmqa.formats import Question
from tcmqa.formats.registry import open_formats
from tcmqa.scorers import read_choice, read_herbs
for piece in ["A", "A.", "A, ", "(", "[", "{", '"', "“", " ", "1", "1-", "1.", "1 ", "#", "答案",
              "答案：A ", "选", "各", "十", "【", "第1题", "：", "\\\\"]:
    print(piece, flush=True)
    text = "1.问" + piece * (19_000 // len(piece)) + "问"
    read_text(text + "\\n" + text[3:], text[3:])
    read_text((piece + "\\n") * 3000)
    read_choice(text[3:], ORGANS), read_herbs(text[3:])
    for format_ in open_formats().values():
        format_.read(text[3:], Question(""))
"""


@pytest.mark.slow
def test_long_repetitions_end_under_a_cap_on_time_and_memory():
    def cap():
        resource.setrlimit(resource.RLIMIT_CPU, (90, 90))
        resource.setrlimit(resource.RLIMIT_DATA, (4 << 30, 4 << 30))

    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    done = subprocess.run(
        [sys.executable, "-c", RUNAWAY], preexec_fn=cap, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout[-20:] + done.stderr[-600:]


@pytest.mark.parametrize("text", ["#" * 5000, "1.问\n答案：" + "9" * 5000])
def test_earlier_finds(text):
    assert read_text(text)[0] == []
