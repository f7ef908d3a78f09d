"""A prompt of any wording joins to the item that it asks last, in the order shown, or to none."""

import random

import pytest

from support import bank, configure
from tcmqa.core.project import Project
from tcmqa.corpus.all_items import corpus
from tcmqa.corpus.lookup import Found, lookup
from tcmqa.evaluation.predictions.peer_logs.likelihoods import as_first_tokens, likeliest
from tcmqa.evaluation.predictions.peer_logs.log_rows import Question
from tcmqa.evaluation.predictions.peer_logs.prompt_joins import join_prompt
from tcmqa_schemas.corpus import Item

ORGANS = ["心", "肝", "脾", "肺", "肾"]
CHOICES = {
    "属于阳脏的是": ORGANS,
    "主藏血的是": ORGANS,
    "患者男，45岁。胁肋胀痛3天，舌红。\n其病位在": ORGANS,
    "夜盲症是缺乏": ["维生素A", "维生素B", "维生素C", "维生素D", "维生素E"],
    "细辛的常用量是": ["0.5g", "1～3g", "3～6g", "10", "15"],
    "O型血的人可以接受": ["A型血", "B型血", "AB型血", "O型血", "任何血型"],
    "Which organ stores blood?": ["The heart", "The liver", "A kidney", "The lung, or both", "The spleen"],
    "桂枝汤的功用是（　）": ["解肌发表，调和营卫", "发汗解表", "和解少阳", "清热生津"],
}
FIXED = {"甲说：\nA. 肝主疏泄\nB. 肝主藏血\n其中正确的是": ["只有前者", "只有后者", "A、B均是", "A、B均不是"]}
CLOZE = "肝开窍于____。"
LISTINGS = [
    "\n{}. {}",
    "\n{}) {}",
    "\n({}) {}",
    "\n{}、{}",
    "\n{}：{}",
    " {}．{}",
    "\n{} {}",
    "\n- **{}.** {}",
    " ({}){}",
]
LISTINGS += ["\\n{}. {}", "\r\n{}. {}", "\n选项{}：{}", " | {}: {}", "\n'{}': '{}',"]
TEMPLATES = [
    "{question}{options}\n答案：",
    "以下是单项选择题，请从A、B、C、D、E中选择。\n题目：{question}{options}\n答案是: ",
    "问题：{question}\n选项：{options}\n",
    "Q: {question}{options}\nA:",
    "12. {question}（单选题）{options} 答案：",
    "<|im_start|>user\n{question}{options}<|im_end|>\n<|im_start|>assistant\n",
    "[INST] {question}{options} [/INST]",
    "{question}\n请选出最合适的一项。{options}\n\n只输出字母，例如 B。",
]


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    root = tmp_path_factory.mktemp("prompts")
    rows = [
        {"question": question, "options": options, "answer": "A"} for question, options in (CHOICES | FIXED).items()
    ]
    rows.append({"format": "cloze", "question": CLOZE, "answer": "目"})
    bank(root, [row | {"id": f"q{at}" if at else "0"} for at, row in enumerate(rows)])
    configure(root, '[sources."bank.jsonl"]\noptions = [4, 5]')
    return corpus(Project(root))


def joined(built, prompt, ranked=None, **stated):
    """The item's question, and its options in the order that its letters are read."""
    found = join_prompt(lookup(built), Question(prompt, **stated), ranked)
    if not isinstance(found, Found):
        return found.kind
    item = next(item for item in built.rows(Item) if item.item_id == found.item_id)
    return item.question, [item.options["ABCDE".index(letter)] for letter in found.order]


def worded(question, options, template=TEMPLATES[0], listing=LISTINGS[0]):
    return template.format(question=question, options="".join(map(listing.format, "ABCDE", options)))


@pytest.mark.parametrize("template", TEMPLATES)
def test_any_wording_order_and_examples(built, template):
    rng = random.Random(template)
    for listing in LISTINGS:
        for question, options in CHOICES.items():
            examples = rng.sample(list(CHOICES.items()), rng.choice((0, 2)))
            solved = "".join(worded(*example, template, listing) + "B\n\n" for example in examples)
            shown = rng.sample(options, len(options))
            prompt = solved + worded(question, shown, template, listing)
            assert joined(built, prompt) == (question, shown), prompt
            for other, listed in ((f"不{question}", shown), ("另一道题", shown), (question, [*shown[:-1], "胆"])):
                prompt = solved + worded(other, listed, template, listing)
                assert joined(built, prompt) == "unknown", prompt


def test_letters_inside_the_question_and_the_options(built):
    ((question, options),) = FIXED.items()
    for listing in LISTINGS[:4]:
        assert joined(built, worded(question, options, listing=listing)) == (question, options)


def test_a_template_with_a_spare_letter_and_data_with_letters_of_its_own(built):
    question, options = list(CHOICES.items())[-1]
    assert joined(built, worded(question, [*options, "None"])) == (question, options)
    assert joined(built, worded(question, map("{}．{}".format, "ABCD", options))) == (question, options)


def test_a_last_question_without_letters_is_not_its_example(built):
    example = worded("主藏血的是", ORGANS) + "B\n\n"
    assert joined(built, f"{example}{CLOZE}\n答案：") == (CLOZE, [])
    assert joined(built, f"{example}另一道题\n答案：") == "unknown"
    assert joined(built, f"{example}属于阳脏的是\n答案：") == "mismatch"
    assert joined(built, "问：主藏血的是\n答：肝\n\n问：另一道题\n答：", ORGANS) == "unknown"
    assert joined(built, "问：主藏血的是\n答：", ORGANS[::-1]) == ("主藏血的是", ORGANS[::-1])


def test_the_prompts_order_outranks_the_datas(built):
    stated = {"question": "主藏血的是", "options": ORGANS}
    assert joined(built, worded("请回答主藏血的是哪一个", ORGANS[::-1]), **stated) == ("主藏血的是", ORGANS[::-1])
    assert joined(built, f"主藏血的是\n{ORGANS}", **stated) == ("主藏血的是", ORGANS)
    assert joined(built, f"主藏血的是\n{ORGANS[::-1]}", **stated) == "mismatch"


@pytest.mark.parametrize("listing", ['<option id="{}">{}</option>\n', "{}.{}", "{}. {}\n"])
@pytest.mark.parametrize("template", ["{options}问题：{question}\n答案：", "{question}{options}答案："])
def test_other_layouts_by_the_tasks_data(built, template, listing):
    for question, options in CHOICES.items():
        shown = random.Random(question).sample(options, len(options))
        prompt = worded(question, shown, template, listing)
        assert joined(built, prompt, question=question, options=options) == (question, shown), prompt


def test_an_id_counts_only_if_it_is_no_plain_number_and_the_text_agrees(built):
    assert joined(built, worded("其病位在", ORGANS), id="q2", question="其病位在") == (list(CHOICES)[2], ORGANS)
    assert joined(built, worded("另一道题", ORGANS), id="q2", question="另一道题") == "unknown"
    assert joined(built, worded("不属于阳脏的是", ORGANS), id="0", question="不属于阳脏的是") == "unknown"


@pytest.mark.parametrize(
    ("continuations", "output", "are_texts", "are_first_tokens"),
    [
        ([" A", " B", " C"], "B", False, True),
        (["C", "A", "B"], "A", False, True),
        ([" (A)", " (B)", " (C)"], "B", False, False),
        (["答案是C。", "答案是A。", "答案是B。"], "A", False, False),
        (["A", "AC", "BC"], "AC", False, False),
        (["维生素C", "维生素A", "维生素B"], "B", True, False),
    ],
)
def test_what_continuations_name(continuations, output, are_texts, are_first_tokens):
    scores = [-3, -1, -1]
    outcome = likeliest(worded("缺乏", ["维生素B", "维生素C", "维生素A"]), continuations, scores, "log-likelihood")
    assert (outcome.output, bool(outcome.ranked)) == (output, are_texts)
    assert bool(as_first_tokens(continuations, scores)) == are_first_tokens
