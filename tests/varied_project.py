"""A small project with one of everything that the site shows. Its questions are model-written, its replies made up."""

import synthetic
from support import bank, configure, items, publish, recorded, write_jsonl

GENERATED = items(12, seed=3)
ASTRAGALUS = {
    "id": "herb-1",
    "question": "黄芪的主要功效是",
    "options": ["补气升阳", "清热解毒", "活血化瘀", "利水渗湿", "平肝息风"],
    "answer": "A",
}
DISPUTED = {"id": "organ-1", "question": "主藏血的脏是", "options": ["心", "肝", "脾", "肺", "肾"], "answer": "B"}
MISPRINTED = {
    "id": "pulse-1",
    "question": "浮脉主沈证还是表证，其主病是",
    "options": ["表证", "里证", "虚证", "实证", "寒证"],
    "answer": "B",
}
SEVERAL = {"id": "multi-1", "question": "属于六腑的有", "options": ["胆", "胃", "心", "肾", "三焦"], "answer": "ABE"}
BLUNDER = {"id": "bad-1", "question": "这道题只印了三个选项", "options": ["甲乙", "丙丁", "戊己"], "answer": "A"}
PRESCRIPTION = {
    "id": "rx-1",
    "task": "prescriptions",
    "format": "prescription",
    "question": "患者面色萎黄，语声低微，食少便溏，舌淡苔白，脉虚弱。请开处方。",
    "answer": [{"herb": herb, "dose_grams": grams} for herb, grams in (("人参", 9), ("白术", 9), ("甘草", 6))],
}
OPEN_FORMATS = [
    PRESCRIPTION,
    {"id": "cloze-1", "task": "cloze", "format": "cloze", "question": "正气存内，____。", "answer": "邪不可干"},
    {
        "id": "label-1",
        "task": "syndromes",
        "format": "open_label",
        "question": "患者腰膝酸软，畏寒肢冷，大便溏薄。",
        "answer": ["肾阳虚证", "脾气虚证"],
    },
    {
        "id": "entity-1",
        "task": "entities",
        "format": "extraction",
        "question": "头痛发热，予桂枝汤。",
        "answer": [{"entity": "头痛", "type": "症状", "count": 1}, {"entity": "桂枝汤", "type": "方剂", "count": 1}],
    },
]
OPEN_REPLIES = {
    "rx-1": '{"处方": {"人参": "90g", "白术": "90g", "甘草": "60g"}}',
    "cloze-1": "答案：邪不能干",
    "label-1": '{"答案": ["肾阳虚证", "痰湿内阻"]}',
    "entity-1": '{"症状": ["头痛", "发热"]}',
}
CHOICES = [*GENERATED, ASTRAGALUS, MISPRINTED, SEVERAL]


def under_rotation(item, rotation):
    """The key, as the options are then shown."""
    return "".join(sorted("ABCDE"[("ABCDE".index(letter) - rotation) % 5] for letter in item["answer"]))


def make(root, settings=""):
    (root / "sources").mkdir(parents=True, exist_ok=True)
    configure(root, f'[report]\ntitle = "示例基准"\n{settings}\n[protocols.thrice]\nbase = "tcmqa"\nsamples = 3\n')
    synthetic.write_pdf(root / "sources" / "a_paper.pdf", GENERATED)
    bank(root, [*CHOICES, DISPUTED, BLUNDER, *OPEN_FORMATS])
    reordered = {
        "id": "herb-2",
        "question": "下列黄芪的主要功效是",
        "options": ASTRAGALUS["options"][::-1],
        "answer": "E",
    }
    bank(root, [reordered, DISPUTED | {"id": "organ-2", "answer": "A"}], "copies.jsonl")
    _record_models(root)
    rated = [
        {"practitioner": f"made-up-{rater}", "item": item["id"], "answer": item["answer"] if at % 4 else "ABCDE"[rater]}
        for at, item in enumerate(GENERATED)
        for rater in range(3)
    ]
    write_jsonl(root / "responses" / "made_up.jsonl", rated)
    with publish(root) as results:
        item_id = results.value("SELECT item_id FROM item_sources WHERE source_id = 'pulse-1'")
    correction = 'action = "correct"\nanswer = "A"\nquestion = "浮脉主里证还是表证，其主病是"\nreason = "原卷印错"'
    (root / "decisions.toml").write_text(f'[[decision]]\nitem = "{item_id}"\n{correction}\n', encoding="utf-8")
    return publish(root)


def _record_models(root):
    def reply(at, item):
        if at == 1:
            return {"output": "无法确定"}
        if at == 2:
            return {"output": f"A 看似有理，但答案是{item['answer']}", "reasoning": "先排除干扰项 <b>再</b> 作答"}
        return {"output": item["answer"][:2] if at % 3 else "C"}

    others = [{"id": name, "output": output} for name, output in OPEN_REPLIES.items()]
    wordy = [{"id": item["id"], **reply(at, item)} for at, item in enumerate(CHOICES)]
    recorded(root, "wordy", wordy + others, 'protocols = ["reasoning"]')
    recorded(root, "terse", [{"id": item["id"], "output": "B"} for item in CHOICES] + others)
    turned = [
        {
            "id": item["id"],
            "protocol": "rotation",
            "rotation": turn,
            "output": "A" if at == 0 else under_rotation(item, turn),
        }
        for at, item in enumerate(CHOICES)
        for turn in range(5)
    ]
    recorded(root, "turned", turned + others, 'protocols = ["rotation"]')
    samples = [
        {"id": item["id"], "sample": n, "output": item["answer"] if n else "D"} for item in CHOICES for n in range(3)
    ]
    recorded(root, "sampled", samples + others, 'protocols = ["thrice"]')
