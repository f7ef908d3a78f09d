"""A project with a task of each format that is answered as text. Its cases, answers and raters are made up."""

from support import bank, items

TYPES = ["症状", "舌象"]
KEYS = {
    "cloze": {"format": "cloze", "answer": "低热、盗汗"},
    "syndrome": {"format": "open_label", "asks_for": "辨证", "answer": ["肝郁脾虚", "湿热下注"]},
    "herbs": {"format": "prescription", "answer": "黄芪15g、当归10g"},
    "entities": {"format": "extraction", "entity_types": TYPES, "answer": {"症状": ["头痛", "发热"], "舌象": ["舌红"]}},
}
# By task: all right; half right, which is an F1 of 2/3 but for the entities' 0.8.
RIGHT = {
    "cloze": "低热，盗汗",
    "syndrome": "辨证：肝郁脾虚\n湿热下注",
    "herbs": "- 黄芪15g\n- 当归10g",
    "entities": "症状：头痛、发热\n舌象：舌红",
}
PARTLY = {"cloze": "低热", "syndrome": "肝郁脾虚", "herbs": "黄芪12克", "entities": "症狀：頭痛，發熱"}


def text_bank(root, tasks=KEYS, each=2, name="texts.jsonl"):
    """The first item of each task is hard."""
    rows = [
        KEYS[task] | {"id": f"{task}-{at}", "task": task, "question": f"{task} {item['question']}", "hard": at == 0}
        for task in tasks
        for at, item in enumerate(items(each))
    ]
    return bank(root, rows, name)
