"""The names that banks give their columns, best first."""

from tcmqa.core.text.letters import LETTERS

_OPTION_COLUMNS = "{0} 选项{0} {0}选项 option_{0} choice_{0} op{0} opt_{0} 答案{0} option_{1} choice_{1} 选项{1}"
QUESTION_COLUMNS = {
    "question": (
        "question 题干 题目 问题 试题 题目内容 试题内容 题干内容 stem question_text "
        "query 病历文本 input text prompt instruction"
    ),
    "options": "options option choices 选项 备选项 备选答案 候选项 candidates",
    **{letter: _OPTION_COLUMNS.format(letter, number) for number, letter in enumerate(LETTERS, 1)},
}
BANK_COLUMNS = QUESTION_COLUMNS | {
    "id": "id item_id question_id qid uid 编号 题号 序号 题目编号 index idx no",
    "answer": (
        "answer_idx answer 正确答案 答案 标准答案 参考答案 correct_answer answer_key "
        "answers correct_option gold label target key"
    ),
    "explanation": "explanation 解析 答案解析 试题解析 题目解析 解释 详解 analysis rationale",
    "difficulty": "difficulty 难度 难易度 难度等级 难易程度",
    "subject": "subject 科目 学科 exam_subject topic category 章节 分类 类别",
    "task": "task 任务",
    "format": "format",
    "entity_types": "entity_types 实体类型",
    "asks_for": "asks_for",
    "hard": "hard",
}
