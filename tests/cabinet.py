"""A generated bank whose every key can be worked out from its prompt, and a server's answers about it."""

import re

from support import bank, publish

HERBS = ["黄芪", "党参", "当归", "白术", "熟地", "川芎", "白芍", "茯苓", "甘草", "陈皮"]


def key_of(number):
    return "ABCDE"[number % 5]


def drawer(number, **changes):
    options = [HERBS[(number + at) % len(HERBS)] for at in range(5)]
    return {
        "id": f"d{number}",
        "question": f"药柜第{number}格存放的是",
        "options": options,
        "answer": key_of(number),
    } | changes


def cabinet(root, size=10):
    return bank(root, [drawer(number) for number in range(size)])


def number_in(body):
    found = re.search(r"药柜第(\d+)格", body["messages"][-1]["content"])
    return int(found[1]) if found else -1


def knowing(prompt):
    return key_of(number_in({"messages": [{"content": prompt}]}))


def completion(content, finish="stop", first=None, usage=None, **message):
    top = [{"token": token, "logprob": logprob} for token, logprob in first or ()]
    choice = {
        "message": {"role": "assistant", "content": content, **message},
        "finish_reason": finish,
        "logprobs": {"content": [{"top_logprobs": top}]} if top else None,
    }
    counted = usage and {"prompt_tokens": usage[0], "completion_tokens": usage[1]}
    return 200, {"choices": [choice], "usage": counted}, {}


def error(status, message, **more):
    return status, {"error": {"message": message, **more}}, {}


def ranked(results, model="served"):
    """Its headline score, if it has a rank."""
    return results.value("SELECT round(value, 6) FROM leaderboard WHERE model = ? AND rank IS NOT NULL", model)


def score(root, model="served"):
    return ranked(publish(root), model)


def id_of(results, number):
    return results.value("SELECT item_id FROM item_sources WHERE source_id = ?", f"d{number}")
