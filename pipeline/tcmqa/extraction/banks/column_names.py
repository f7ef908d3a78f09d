"""The names that banks and tables give their columns, best first."""

from tcmqa.core.config import SourceSpec
from tcmqa.core.text.columns import Columns
from tcmqa.core.text.letters import LETTERS

_OPTION_COLUMNS = (
    "{letter} 选项{letter} {letter}选项 option_{letter} choice_{letter} op{letter} opt_{letter} 答案{letter} "
    "option_{number} choice_{number} 选项{number} {letter}项 选择项{letter} 备选项{letter} "
    "备选答案{letter} 选项{chinese} options_{letter} {letter}_option item_{letter} select_{letter} "
    "answer_{letter} opt_{number} 备选答案{number}"
)
QUESTION_COLUMNS = {
    "question": (
        "question 题干 题目 问题 试题 题目内容 试题内容 题干内容 stem question_text "
        "query 病历文本 input text prompt instruction"
    ),
    "options": (
        "options option choices 选项 备选项 备选答案 候选项 candidates 选项内容 可选项 题目选项 试题选项 option_list"
    ),
    **{
        letter: _OPTION_COLUMNS.format(letter=letter, number=number, chinese=chinese)
        for number, (letter, chinese) in enumerate(zip(LETTERS, "一二三四五六七八九十", strict=True), 1)
    },
}
# Either may hold the question, or something else.
VAGUE_QUESTION_COLUMNS = "content 内容 title 标题"
ANSWER_COLUMNS = (
    "answer_idx answer 正确答案 答案 标准答案 参考答案 correct_answer answer_key answers correct_option gold label "
    "target key 正确选项 试题答案 题目答案 答案选项 正解 right_answer correct_answers correct_options "
    "correct_choice true_answer standard_answer answer_index correct_index correct_answer_index right_choice "
    "correct ans 原答案 original_answer"
)
CORRECTION_COLUMNS = (
    "更正答案 更正后答案 更正后的答案 修正答案 修正后答案 订正答案 修订答案 勘误答案 新答案 更正 更正后 更正为 勘误 "
    "corrected_answer revised_answer new_answer"
)
EXPLANATION_COLUMNS = (
    "explanation 解析 答案解析 试题解析 题目解析 解释 详解 analysis rationale 答案说明 解题思路 explain"
)
REMARK_COLUMNS = "备注 附注 说明 remark remarks note notes comment"
BANK_COLUMNS = QUESTION_COLUMNS | {
    "question": (
        f"{QUESTION_COLUMNS['question']} 试题题干 题目题干 题目名称 题目描述 问题描述 题目标题 试题题目 "
        f"question_content question_title question_stem question_name q {VAGUE_QUESTION_COLUMNS}"
    ),
    "case": (
        "共用题干 公共题干 共同题干 大题题干 主题干 案例 病例 病案 案例描述 病例描述 病历摘要 案例背景 材料 "
        "题干材料 题目材料 case case_text shared_stem share_content common_stem material passage vignette scenario stem"
    ),
    "sub_question": "小题题干 子题干 子题题干 子题 小题 子问题 提问 sub_question 问题",
    "picture": "图片 题目图片 题干图片 附图 配图 image images img image_url image_path picture question_image",
    "option_before_first": "option_0 choice_0 opt_0 选项0",
    "id": "id item_id question_id qid uid 编号 题号 序号 题目编号 index idx no 题次 试题编号 number",
    "answer": ANSWER_COLUMNS,
    "correction": CORRECTION_COLUMNS,
    "accepted": "accepted_answers acceptable_answers 可接受答案 给分答案",
    "remark": REMARK_COLUMNS,
    "explanation": EXPLANATION_COLUMNS,
    "difficulty": "difficulty 难度 难易度 难度等级 难易程度 题目难度 试题难度 difficulty_level",
    "subject": "subject 科目 学科 exam_subject topic category 章节 分类 类别",
    "task": "task 任务",
    "format": "format",
    "entity_types": "entity_types 实体类型",
    "asks_for": "asks_for",
    "hard": "hard",
}
# The number that a paper prints, before one that only counts a table's rows.
NUMBER_COLUMNS = (
    "题号 题次 题序 试题号 题目编号 试题编号 question_number question_no question_id number no 编号 序号 id"
)
KEY_COLUMNS = {
    "number": f"{NUMBER_COLUMNS} 题目 题 试题 question q item",
    "answer": f"{ANSWER_COLUMNS} 解答 原公布答案",
    "correction": CORRECTION_COLUMNS,
    "remark": REMARK_COLUMNS,
    "explanation": EXPLANATION_COLUMNS,
    "section": "题型 题目类型 试题类型 类型 大题 部分 type question_type section part 试卷 科目 章节 单元",
}


def bank_columns(spec: SourceSpec) -> Columns:
    """With no header, `A` is the first column and not the first option."""
    return Columns(BANK_COLUMNS if spec.header else {}, spec.columns, shared=("case", "question", "options", "A"))
