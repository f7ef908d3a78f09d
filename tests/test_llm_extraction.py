"""The model is a scripted stand-in behind the real `openai` engine; test_transformers.py has a real one."""

import json
import random
import shutil
import zlib

import pytest

import synthetic
from support import configure, items, publish
from tcmqa.extraction.llm.source import squeeze

INVENTED = {
    "case": None,
    "question": "张仲景的故乡在今天的哪里",
    "options": ["河南", "河北", "山东", "山西", "湖北"],
    "answer": "A",
}


def scripted(gold, faulty=True, most=6):
    """Copies the items that it is shown, but rewords some, guesses answers, invents an item and runs out of tokens."""

    def answer(prompt):
        text, seen = squeeze(prompt.partition("\n\n")[2]), []
        for item in gold:
            start = text.find(squeeze(item["question"]))
            if start >= 0 and (options := [option for option in item["options"] if squeeze(option) in text[start:]]):
                luck = zlib.crc32(item["question"].encode()) % 5 if faulty else 4
                question = f"请问{item['question'][:-1]}？" if luck == 0 else item["question"]
                seen.append(
                    {
                        "case": None,
                        "question": question,
                        "options": options,
                        "answer": "E" if luck == 1 else item["answer"],
                    }
                )
        reply = json.dumps({"items": [INVENTED] * faulty + seen}, ensure_ascii=False)
        return (reply[: len(reply) // 2], "length") if faulty and len(seen) > most else reply

    return answer


def extracted(root, server, mode):
    configure(root, server.entry("reader", "protocols = []") + f'[extract]\nmodel = "reader"\nmode = "{mode}"\n')
    return publish(root)


def as_set(rows):
    return {(squeeze(row["question"]), tuple(map(squeeze, row["options"])), row["answer"]) for row in rows}


@pytest.mark.parametrize("mode", ["llm", "assisted"])
@pytest.mark.parametrize("name", ["inline", "separate_key"])
def test_gold_despite_a_faulty_model(data, root, server, name, mode):
    gold = json.loads((data / "exams" / "typeset" / f"{name}.gold.json").read_text(encoding="utf-8"))
    for file in gold["files"]:
        shutil.copyfile(data / "exams" / "typeset" / file, root / "sources" / file)
    server.answer = scripted(gold["items"])
    results = extracted(root, server, mode)
    assert as_set(results.rows("FROM items")) == as_set(gold["items"])
    assert results.value("SELECT count(*) FROM item_sources") == gold["count"]
    assert bool(server.requests) == (mode == "llm")


def test_invented_text_and_answers_are_rejected_and_replies_are_stored(root, server):
    listed = items(12)
    lines = synthetic.exam_lines(listed)
    del lines[6]  # the first item prints no answer, but the model gives one
    synthetic.typeset(lines, root / "sources" / "paper.pdf")
    server.answer = scripted(listed)
    results = extracted(root, server, "llm")
    assert as_set(results.rows("FROM items")) == as_set(listed[1:])
    assert {row["reason"] for row in results.rows("FROM rejections")} == {
        "it has no answer",
        "the model's options are not in the document",
    }
    assert server.requests[0]["response_format"]["type"] == "json_schema"
    asked = len(server.requests)
    shutil.rmtree(root / ".tcmqa")
    assert publish(root).value("SELECT count(*) FROM items") == 11
    assert len(server.requests) == asked


def test_assisted_recovers_a_layout_that_the_rules_cannot_read(root, server):
    usual, odd = items(4), items(5, seed=1)
    lines = synthetic.exam_lines(usual)
    for number, item in enumerate(odd, 1):
        lines += [
            f"◆问{number}◆ {item['question']}",
            *(f"〈{mark}〉{text}" for mark, text in zip("壹贰叁肆伍", item["options"], strict=True)),
            f"应选 → {item['answer']}",
        ]
    (root / "sources" / "paper.txt").write_text("\n".join(lines), encoding="utf-8")
    assert publish(root).value("SELECT count(*) FROM items") == 4
    server.answer = scripted(usual + odd, faulty=False)
    assert as_set(extracted(root, server, "assisted").rows("FROM items")) == as_set(usual + odd)
    assert not any(item["question"] in body["messages"][0]["content"] for item in usual for body in server.requests)


def careless(listed, rng):
    """Clips what it copies, swaps questions, and fills `case` with any text that it sees."""

    def clipped(text):
        return rng.choice([text, text, text, text[1:], text[:-1]]) if len(text) > 4 else text

    def answer(prompt):
        shown = [item for item in listed if squeeze(item["question"]) in squeeze(prompt)]
        texts = [None, *(text for item in shown for text in (item["question"], item["options"][0]))]
        proposed = [
            {
                "case": rng.choice(texts),
                "question": clipped(rng.choice([item, item, item, rng.choice(shown)])["question"]),
                "options": list(map(clipped, item["options"])),
                "answer": rng.choice("ABCDE"),
            }
            for item in shown
        ]
        return json.dumps({"items": proposed}, ensure_ascii=False)

    return answer


@pytest.mark.parametrize("markers", [["A.", "B.", "C.", "D.", "E."], [f"〈{mark}〉" for mark in "壹贰叁肆伍"]])
def test_a_careless_model_gives_no_item_the_text_of_another(root, server, markers):
    listed, lines = items(40), []
    for number, item in enumerate(listed, 1):
        options = [marker + text for marker, text in zip(markers, item["options"], strict=True)]
        lines += [f"{number}. {item['question']}", *options, f"答案：{item['answer']}"]
    (root / "sources" / "paper.txt").write_text("\n".join(lines), encoding="utf-8")
    server.answer = lambda prompt: careless(listed, random.Random(prompt))(prompt)
    found = as_set(extracted(root, server, "llm").rows("FROM items"))
    assert found <= as_set(listed)
    assert len(found) > 10


def test_a_shared_case_is_found_in_a_layout_that_the_rules_cannot_read(root, server):
    case, listed = "某男，四十岁，胁肋胀痛三月，每因情志而增减，脉弦。", items(2)
    lines = [case]
    for number, item in enumerate(listed, 1):
        options = [f"〈{mark}〉{text}" for mark, text in zip("壹贰叁肆伍", item["options"], strict=True)]
        lines += [f"◆问{number}◆ {item['question']}", *options, f"答案：{item['answer']}"]
    (root / "sources" / "paper.txt").write_text("\n".join(lines), encoding="utf-8")
    server.answer = lambda prompt: json.dumps({"items": [item | {"case": case[3:]} for item in listed]})
    found = extracted(root, server, "assisted").rows("FROM items")
    assert as_set(found) == as_set(item | {"question": case + item["question"]} for item in listed)


def test_a_reply_that_is_never_json_is_recorded(root, server):
    synthetic.write_pdf(root / "sources" / "paper.pdf", items(2))
    server.answer = lambda prompt: "I cannot help with that."
    results = extracted(root, server, "llm")
    assert results.value("SELECT count(*) FROM items") == 0
    assert "not the JSON asked for" in results.value("SELECT reason FROM rejections")
