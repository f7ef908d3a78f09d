"""Protocols of one's own: wordings, examples, samples, stop strings and readings."""

import re
from collections import Counter

import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from support import bank, configure, items, metric, publish, publish_despite_failures, recorded
from tcmqa.cli.traces import show_trace
from tcmqa.evaluation.scores.samples import vote
from tcmqa.release.lineage import trace
from tcmqa.release.verification import verify
from tcmqa.web.export.folder import export_release
from tcmqa.web.report.board import boards
from tcmqa.web.report.protocol_sections import between_protocols

EXAMPLES = '[sources."dev.jsonl"]\nrole = "examples"\n'
THREE_SHOT = '[protocols.three]\nbase = "tcmqa"\nshots = 3\n'


def singles(count, seed=0):
    rows = [row for row in items(3 * count, seed) if len(row["answer"]) == 1][:count]
    return [row | {"id": f"{seed}-{at}"} for at, row in enumerate(rows)]


def key_of(rows, prompt):
    return max(rows, key=lambda row: prompt.rfind(row["question"]))["answer"]


def wrong(answer):
    return "B" if answer == "A" else "A"


def test_wordings_stand_side_by_side_with_their_moves(root, server):
    rows = bank(root, singles(20))

    def interfere(body):
        prompt = body["messages"][-1]["content"]
        known = {"steady": 12, "touchy": 4 if "Answer" in prompt else 16, "aside": 20}[body["model"]]
        is_known = any(row["question"] in prompt for row in rows[:known])
        text = key_of(rows, prompt) if is_known else wrong(key_of(rows, prompt))
        return 200, {"choices": [{"message": {"content": text}, "finish_reason": "stop"}]}, {}

    server.interfere = interfere
    both = 'protocols = ["tcmqa", "english"]'
    own = '[protocols.english]\nbase = "tcmqa"\nsystem = "Be brief."\nprompt = "{question}\\n{options}\\nAnswer:"\n'
    configure(root, own + server.entry("steady", both) + server.entry("touchy", both) + server.entry("aside"))
    results = publish(root)
    assert sum(body["messages"][0] == {"role": "system", "content": "Be brief."} for body in server.requests) == 40

    def move(model, name):
        return metric(results, model, name, "vs_protocol=tcmqa", protocol="english")

    assert move("touchy", "difference")["value"] == pytest.approx(-0.6)
    assert move("touchy", "difference")["ci_high"] < 0
    # `aside` leads under tcmqa alone, and must not make the others seem to gain a place.
    assert [move(model, "rank_change")["value"] for model in ("steady", "touchy")] == [1, -1]
    assert move("aside", "rank_change") is None
    signatures = results.rows("SELECT signature FROM signatures WHERE model = 'touchy' ORDER BY protocol")
    assert "protocol:english|base:tcmqa|reading:scan" in signatures[0]["signature"]
    assert verify(results).ok
    traced = trace(results, move("touchy", "difference")["metric_id"])
    assert [reply["protocol"] for reply in traced["counted"][0]["replies"]] == ["english", "tcmqa"]
    assert trace(results, move("touchy", "rank_change")["metric_id"])["recomputed"] == -1
    (table,) = between_protocols(boards(results)[0]).tables
    assert [row[0] for row in table.rows] == ["touchy", "steady"]


def test_examples_are_shown_and_never_scored(root, server, capsys):
    rows, dev = bank(root, singles(6)), singles(5, seed=1)
    first = rows[0]
    turned = first["options"][::-1]
    copy = first | {"id": "copy", "options": turned, "answer": "EDCBA"["ABCDE".index(first["answer"])]}
    other_key = rows[1] | {"id": "near", "question": "下列" + rows[1]["question"], "answer": wrong(rows[1]["answer"])}
    bank(root, [copy, other_key, *dev, dev[0] | {"id": "again"}], "dev.jsonl")
    configure(root, EXAMPLES + THREE_SHOT + server.entry(settings='protocols = ["tcmqa", "three"]'))
    results = publish(root)
    assert results.value("SELECT count(*) FROM items WHERE scored") == results.value("SELECT count(*) FROM items") == 6
    assert results.value("SELECT count(*) FROM examples") == 5
    reasons = [row["reason"].partition(":")[0] for row in results.rows("FROM rejections ORDER BY line")]
    assert reasons == ["an example that is a copy of an item"] * 2 + ["a copy of another example"]

    traced = trace(results, first["id"])
    asked = next(prompt for prompt in traced["prompts"] if prompt["protocol"] == "three")
    assert asked["prompt"] in [body["messages"][-1]["content"] for body in server.requests]
    shown = [dev[example["line"] - 3] for example in asked["examples"]]
    assert re.findall("答案：([A-E])\n\n", asked["prompt"]) == [row["answer"] for row in shown]
    assert [row for row in dev if row["question"] in asked["prompt"]] == sorted(shown, key=dev.index)
    show_trace(traced)
    assert asked["prompt"] in capsys.readouterr().out
    number = metric(results, "served", protocol="three")
    assert "shots:3|examples:" in number["signature"]
    assert [source["path"] for source in trace(results, number["metric_id"])["example_sources"]] == ["dev.jsonl"]
    assert trace(results, asked["examples"][0]["example_id"])["kind"] == "example"
    assert verify(results).ok

    bank(root, singles(2, seed=2), "more.jsonl")
    publish(root)
    assert len(server.requests) == 2 * 8


def test_the_seed_draws_the_examples_and_none_gives_the_answer_away(root, server):
    rows = bank(root, singles(2))
    reworded = rows[0] | {"id": "alike", "options": [f"{option}之类" for option in rows[0]["options"]]}
    bank(root, [reworded, *singles(3, seed=1)], "dev.jsonl")
    seeded = "".join(f'[protocols.s{seed}]\nbase = "tcmqa"\nshots = 3\nseed = {seed}\n' for seed in range(5))
    configure(root, EXAMPLES + seeded + server.entry(settings=f"protocols = {[f's{seed}' for seed in range(5)]}"))
    results = publish(root)
    prompts = [asked["prompt"] for asked in trace(results, rows[0]["id"])["prompts"]]
    assert len(set(prompts)) > 1
    assert {prompt.count(rows[0]["question"]) for prompt in prompts} == {1}


def test_too_few_examples_fail_only_the_models_that_need_them(root, server):
    bank(root, singles(3))
    bank(root, singles(2, seed=1), "dev.jsonl")
    configure(root, EXAMPLES + THREE_SHOT + server.entry("plain") + server.entry("shown", 'protocols = ["three"]'))
    results, failures = publish_despite_failures(root)
    assert list(failures) == ["shown"]
    assert "shots = 3" in failures["shown"] and "only 2" in failures["shown"]
    assert [row["model"] for row in results.rows("FROM leaderboard")] == ["plain"]


def test_replies_that_may_repeat_closed_examples_are_not_exported(root, server, tmp_path):
    bank(root, singles(3))
    dev = bank(root, singles(3, seed=1), "dev.jsonl")
    server.answer = lambda prompt: prompt
    closed = EXAMPLES + "redistribute = false\n[protocols.tcmqa]\nshots = 3\n"
    configure(root, closed + server.entry())
    export_release(publish(root), folder := tmp_path / "export")
    assert pq.read_table(folder / "outputs" / "served.parquet")["output"].null_count == 3
    texts = "".join(path.read_text(errors="ignore") for path in folder.rglob("*") if path.is_file())
    assert not any(row["question"] in texts for row in dev)


def test_samples_are_averaged_and_vote(root, server):
    rows = bank(root, singles(8))
    patterns = ["RRRR", "RRRW", "RWWW", "RW--", "WR--", "----", "RRRR", "R---"]

    def answer(prompt):
        row = next(row for row in rows if row["question"] in prompt)
        turn = sum(body["messages"][-1]["content"] == prompt and body["model"] == "m" for body in server.requests) - 1
        return {"R": row["answer"], "W": wrong(row["answer"]), "-": "不知道"}[patterns[rows.index(row)][turn]]

    server.answer = answer
    entry = server.entry("m", 'protocols = ["four"]\nconcurrency = 1')
    own = '[protocols.four]\nbase = "tcmqa"\ntemperature = 0.8\nsamples = {}\n'
    configure(root, own.format(1) + entry)
    publish(root)
    configure(root, own.format(4) + entry)
    recorded(root, "r", [{"id": row["id"], "output": "A"} for row in rows for _ in range(4)], 'protocols = ["four"]')
    results = publish(root)
    assert len({body["seed"] for body in server.requests}) == len(server.requests) == 32
    assert Counter(row["sample"] for row in results.rows("FROM predictions WHERE model = 'm'")) == dict.fromkeys(
        range(4), 8
    )
    means = [pattern.count("R") / 4 for pattern in patterns]
    assert (metric(results, "m")["value"], metric(results, "m")["n"]) == (pytest.approx(sum(means) / 8), 8)
    expected = {"accuracy_majority": 5, "majority_tie": 2, "samples_unanimous": 2, "sample_agreement": 3}
    assert {name: round(8 * metric(results, "m", name)["value"], 9) for name in expected} == expected
    paired = stats.ttest_rel(means, [row["answer"] == "A" for row in rows]).pvalue
    assert metric(results, "m", "paired_t_p", "vs=r")["value"] == pytest.approx(paired)
    assert metric(results, "m", "mcnemar_p", "vs=r") is None
    assert "samples:4" in metric(results, "m")["signature"]
    assert [reply["read_as"] for reply in trace(results, rows[3]["id"])["replies"]][2:4] == ["-", "-"]
    assert verify(results).ok


def test_an_item_that_lacks_a_sample_is_not_scored(root, server):
    rows = bank(root, singles(4))
    lost = []

    def interfere(body):
        if rows[-1]["question"] in body["messages"][-1]["content"] and lost in ([], [body["seed"]]):
            lost[:] = [body["seed"]]
            return 503, {"error": "busy"}, {}
        return None

    server.interfere = interfere
    configure(root, "[protocols.tcmqa]\nsamples = 2\n" + server.entry(settings="retries = 0\nconcurrency = 1"))
    results, _ = publish_despite_failures(root)
    (row,) = results.rows("FROM leaderboard")
    assert (row["rank"], row["n"], row["coverage"]) == (None, 3, 0.75)


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(["", "A", "B", "AC"]), min_size=2, max_size=8))
def test_a_vote(answers):
    found = vote(answers)
    most = max((answers.count(answer) for answer in answers if answer), default=0)
    assert found.answer == next((answer for answer in answers if answer and answers.count(answer) == most), "")
    pairs = [a == b != "" for at, a in enumerate(answers) for b in answers[:at]]
    assert found.agreement == pytest.approx(sum(pairs) / len(pairs))


def test_stop_strings_hold_where_the_server_ignores_them(root, server):
    rows = bank(root, singles(4))
    server.answer = lambda prompt: (f"<think>A\n\nB</think>{key_of(rows, prompt)}\n\n下一题 ABCDE", "length")
    own = '[protocols.short]\nbase = "tcmqa"\nstop = ["\\n\\n"]\n'
    configure(root, own + server.entry(settings='protocols = ["tcmqa", "short"]'))
    results = publish(root)
    assert sum(body.get("stop") == ["\n\n"] for body in server.requests) == 4
    assert [metric(results, "served", protocol=name)["value"] for name in ("tcmqa", "short")] == [0, 1]
    assert [metric(results, "served", "cut_off", protocol=name)["value"] for name in ("tcmqa", "short")] == [1, 0]


def test_the_first_token_as_the_headline_asks_nothing_more(root, server):
    several = next(row for row in items(200) if len(row["answer"]) > 1)
    rows = bank(root, [*singles(4), several])
    server.answer = lambda prompt: key_of(rows, prompt) + ("" if several["question"] in prompt else "而不是ABCDE")
    own = '[protocols.first]\nbase = "tcmqa"\nreading = "first_token"\n'
    configure(root, own + server.entry(settings='protocols = ["tcmqa", "first"]'))
    recorded(root, "bare", [{"id": row["id"], "output": row["answer"]} for row in rows], 'protocols = ["first"]')
    results = publish(root)
    assert len(server.requests) == 5
    assert [metric(results, "served", protocol=name)["value"] for name in ("tcmqa", "first")] == [0.2, 1]
    assert metric(results, "served", "channel_gap", "single", protocol="first")["value"] == 1
    # Without log-probabilities there is no score, rather than 0.
    assert metric(results, "bare", slice_="single") is metric(results, "bare", "rank") is None
    assert "without log-probabilities" in results.value("SELECT reason FROM models WHERE model = 'bare'")
    assert verify(results).ok
    bank(root, rows[:4])
    assert list(publish_despite_failures(root)[1]) == ["bare"]
