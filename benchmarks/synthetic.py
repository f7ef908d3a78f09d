"""Generated projects of any size. Their items are nonsense, and their models and raters are simulated."""

import json
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from tcmqa.demo.typeset import typeset
from tcmqa.inference.model_entries import key_for
from tcmqa.inference.paper_models import TCMQA_MODELS
from tcmqa.study.domains import DOMAINS

PAPER_ITEMS = 38_279
LETTERS = "ABCDE"
_CHARACTERS = np.array(
    list(
        "风湿痰瘀郁滞营卫津液精神经络筋骨舌苔脉象汗咳喘悸眩呕泻秘淋疮疹痛痒麻肿汤丸散饮参芪归芍术草姜枣桂附连芩柴胡夏朴"
    )
)
_OTHER_TOKENS = ["答案", "根据", "选", "The", "正确", "\n", "**", "(", " A", " B", " C", "Ｄ", "这", "本题", "是"]
_WORDINGS = ("{}", "{}", "{}", "{}", "{}", "{}", "{}.", " {}", "答案：{}", "**{}**", "Answer: {}", "正确答案是{}。")


def words(rng: np.random.Generator, count: int, shortest: int, longest: int) -> list[str]:
    text = "".join(_CHARACTERS[rng.integers(len(_CHARACTERS), size=count * longest)])
    lengths = rng.integers(shortest, longest + 1, count)
    return [text[at * longest : at * longest + length] for at, length in enumerate(lengths.tolist())]


def make_items(rng: np.random.Generator, count: int) -> list[dict]:
    options = words(rng, count * 5, 3, 8)
    items = []
    for at, question in enumerate(words(rng, count, 10, 70)):
        is_multi = at % 16 == 15
        answer = (
            "".join(sorted(rng.choice(list(LETTERS), rng.integers(2, 6), replace=False)))
            if is_multi
            else LETTERS[int(rng.integers(5))]
        )
        listed = [f"{text}{'证病法方穴'[position]}" for position, text in enumerate(options[at * 5 : at * 5 + 5])]
        items.append(
            {
                "id": f"q{at}",
                "question": f"{question}，应首选",
                "options": listed,
                "answer": answer,
                "subject": f"科目{at % 12}",
                "difficulty": "易中难"[at % 3],
            }
        )
    return items


def exam_lines(items: list[dict]) -> list[str]:
    return [
        line
        for number, item in enumerate(items, 1)
        for line in (
            f"{number}. {item['question']}",
            *(f"{letter}. {text}" for letter, text in zip(LETTERS, item["options"], strict=True)),
            f"答案：{item['answer']}",
        )
    ]


def write_pdf(path: Path, items: list[dict]) -> None:
    typeset(exam_lines(items), path, "模拟试卷")


def write_jsonl(path: Path, rows: list[dict]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows), encoding="utf-8")


def write_replies(path: Path, items: list[dict], hardness: np.ndarray, skill: float, rng: np.random.Generator) -> None:
    """Varied wordings, a twentieth of them unique to their item, each with 20 first-token log-probabilities."""
    count = len(items)
    logits = rng.normal(size=(count, 5))
    logits[np.arange(count), [LETTERS.index(item["answer"][0]) for item in items]] += np.maximum(
        skill - hardness * skill / 2, -1
    )
    logits = np.concatenate([logits * (0.5 + skill / 2) + 4, rng.normal(size=(count, len(_OTHER_TOKENS)))], axis=1)
    logprobs = (logits - np.log(np.exp(logits).sum(axis=1, keepdims=True))).astype(np.float32)
    outputs = []
    for item, best, style, luck in zip(
        items,
        logits[:, :5].argmax(axis=1).tolist(),
        rng.integers(240, size=count).tolist(),
        rng.random(count).tolist(),
        strict=True,
    ):
        chosen = (
            LETTERS[best] if len(item["answer"]) == 1 else item["answer"] if luck < skill / 6 else item["answer"][:2]
        )
        if style < 12:
            outputs.append(
                f"{chosen}. {item['options'][best]}" if style < 6 else f"本题考查{item['question'][:5]}，故选{chosen}"
            )
        else:
            outputs.append("无法确定" if style == 12 else _WORDINGS[style % len(_WORDINGS)].format(chosen))
    tokens = pa.array([*LETTERS, *_OTHER_TOKENS]).take(np.tile(np.arange(20), count))
    top = pa.MapArray.from_arrays(np.arange(count + 1, dtype=np.int32) * 20, tokens, logprobs.ravel())
    path.parent.mkdir(exist_ok=True)
    pq.write_table(pa.table({"id": [item["id"] for item in items], "output": outputs, "logprobs": top}), path)


def simulated_responses(items: list[dict], hardness: np.ndarray, raters: int, rng: np.random.Generator) -> list[dict]:
    """Three raters per block, so that with 101 the last block is one short."""
    block = min(len(items) * 150 // PAPER_ITEMS or 5, len(items) // (raters // 3 + 1))
    rows, domains = [], list(DOMAINS)
    for rater in range(raters):
        for at in range(rater // 3 * block, (rater // 3 + 1) * block):
            is_right = rng.normal(0.5) > hardness[at]
            rating = int(np.clip(round(3 + hardness[at] + rng.normal(0, 0.7)), 1, 5))
            named = sorted({domains[at % 10], domains[(at + int(rng.random() < 0.2)) % 10]})
            answer = (
                items[at]["answer"]
                if is_right
                else next(x for x in rng.permutation(list(LETTERS)) if x != items[at]["answer"])
            )
            row = {
                "answer": str(answer),
                "domains": named,
                "difficulty": rating,
                "seconds": round(rng.gamma(4, 3 + rating), 1),
            }
            rows.append(
                {
                    "practitioner": f"simulated-{rater}",
                    "item": items[at]["id"],
                    **row,
                    "flagged": bool(rng.random() < 0.002),
                }
            )
    return rows


def model_entry(key: str, family: str, parameters: float) -> str:
    return f'\n[models.{key}]\npath = "outputs/{key}.parquet"\nfamily = "{family}"\nparameters = {parameters}\n'


def make_project(root: Path, count: int, models: int = 29, raters: int = 101, seed: int = 0) -> list[dict]:
    rng = np.random.default_rng(seed)
    items, hardness = make_items(rng, count), rng.normal(size=count)
    for part in range(8):
        write_jsonl(root / "sources" / f"bank{part}.jsonl", items[part::8])
    near = [
        item | {"id": f"near-{item['id']}", "question": "下列" + item["question"].replace("应首选", "宜选用")}
        for item in items[::40]
    ]
    shuffled = [
        item
        | {
            "id": f"copy-{item['id']}",
            "options": item["options"][::-1],
            "answer": "".join(sorted(LETTERS[4 - LETTERS.index(x)] for x in item["answer"])),
        }
        for item in items[7::25]
    ]
    write_jsonl(root / "sources" / "copies.jsonl", near + shuffled)
    write_pdf(root / "sources" / "a_paper.pdf", items[:100])
    config = '[report]\ntitle = "Simulated benchmark"\n'
    for at in range(models):
        like = TCMQA_MODELS[at % len(TCMQA_MODELS)]
        key = f"sim-{key_for(like.name)}{'-b' * (at // len(TCMQA_MODELS))}"
        write_replies(root / "outputs" / f"{key}.parquet", items, hardness, (like.all - 18) / 22, rng)
        config += model_entry(key, like.family, like.parameters)
    if raters:
        write_jsonl(root / "responses" / "simulated.jsonl", simulated_responses(items, hardness, raters, rng))
    (root / "tcmqa.toml").write_text(config, encoding="utf-8")
    return items
