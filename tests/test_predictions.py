import re
import time

import pytest

from support import ORGANS, bank, configure, items, metric, publish, recorded, released, write_jsonl
from tcmqa.core.project import Project
from tcmqa.errors import ModelError
from tcmqa.evaluation.predictions.attempts import predict
from tcmqa.release.release_warnings import model_warnings
from tcmqa.release.verification import verify


def test_replies_are_asked_for_once(root, server):
    listed = bank(root, items(6))
    configure(root, server.entry())
    assert metric(publish(root), "served")["n"] == 6
    sent = server.requests[0]
    assert (sent["temperature"], sent["max_tokens"], sent["repetition_penalty"], sent["top_logprobs"]) == (0, 16, 1, 20)
    write_jsonl(root / "responses" / "r.jsonl", [{"practitioner": "x", "item": "q1", "flagged": "是"}])
    bank(root, [*listed, *items(1, seed=5)][::-1])
    assert metric(publish(root), "served")["n"] == 6
    assert len(server.requests) == 7


def test_force_appends_and_a_changed_prompt_asks_again(root, server):
    bank(root, items(3))
    configure(root, server.entry())
    before = publish(root)
    shards = set(root.glob("replies/*/*.parquet"))
    server.answer = lambda prompt: "又一次"
    assert predict(Project(root), "served", force=True) == 3
    assert publish(root).value("SELECT list(DISTINCT output) FROM predictions") == ["又一次"]
    assert shards < set(root.glob("replies/*/*.parquet"))
    assert verify(before).ok
    configure(root, server.entry() + '[protocols.tcmqa]\nprompt = "{question}\\n{options} {\\"a\\": 1}"')
    assert metric(publish(root), "served")["signature"] != metric(before, "served")["signature"]
    assert len(server.requests) == 9


def test_a_failed_request_is_retried_or_fails_the_model_but_is_never_scored(root, server, monkeypatch):
    listed = bank(root, items(4))
    monkeypatch.setenv("TEST_KEY", "sk-secret-123")
    configure(root, server.entry(settings='api_key_env = "TEST_KEY"\nconcurrency = 1\nretries = 1'))
    server.interfere = lambda body: (
        (429, {}, {"Retry-After": "1"})
        if len(server.requests) == 1
        else (500, {"error": "bad sk-secret-123"}, {})
        if len(server.requests) > 3
        else None
    )
    started = time.monotonic()
    with pytest.raises(ModelError, match=r"HTTP 500.*2 replies before that are stored"):
        predict(Project(root), "served")
    assert time.monotonic() - started >= 1
    assert server.headers[0]["Authorization"] == "Bearer sk-secret-123"
    recorded(root, "other", [{"id": item["id"], "output": "A"} for item in listed])
    results = released(root)
    assert [row["model"] for row in results.rows("FROM leaderboard")] == ["other"]
    assert "served failed" in model_warnings(results)[0]
    assert not any(b"sk-secret" in path.read_bytes() for path in root.rglob("*") if path.is_file())
    server.interfere = lambda body: None
    assert predict(Project(root), "served") == 2


def test_a_server_without_logprobs_and_with_a_small_context(root, server, monkeypatch):
    listed = bank(root, items(3))
    monkeypatch.setenv("OPENAI_API_KEY", "not for this server")
    configure(root, server.entry())

    def interfere(body):
        if "logprobs" in body or "top_k" in body:
            return (
                400,
                {"error": {"message": "logprobs are not supported" if "logprobs" in body else "unknown field"}},
                {},
            )
        if listed[0]["question"] in body["messages"][0]["content"]:
            return 400, {"error": {"message": "This model's maximum context length is 128 tokens"}}, {}
        return None

    server.interfere = interfere
    results = publish(root)
    assert metric(results, "served", "too_long")["value"] == 1 / 3
    assert metric(results, "served")["n"] == 3
    assert metric(results, "served", "accuracy_logprob") is None
    assert "not for" not in server.headers[0]["Authorization"]


def test_rotation_tells_knowledge_from_a_favourite_position(root, server):
    bank(root, [{"question": f"第{at}问", "options": ORGANS, "answer": "A"} for at in range(6)])
    configure(root, server.entry(settings='protocols = ["tcmqa", "rotation"]'))
    server.answer = lambda prompt: re.search(r"([A-E])\. 心", prompt)[1] if "第0问" in prompt else "A"
    results = publish(root)
    assert len(server.requests) == 30
    assert metric(results, "served", protocol="tcmqa")["value"] == 1
    expected = {
        "accuracy": 1 / 6,
        "accuracy_rotation_mean": 2 / 6,
        "position_bias_a": 5 / 6 * 0.8,
        "position_bias_b": -5 / 6 * 0.2,
    }
    assert {name: metric(results, "served", name, protocol="rotation")["value"] for name in expected} == pytest.approx(
        expected
    )
    assert any("nearly always gives one letter" in warning for warning in model_warnings(results))
    assert verify(results).ok


def test_recorded_ids_that_are_unknown_repeated_or_missing(root):
    listed = bank(root, items(4))
    rows = [
        {"id": "q0", "output": listed[0]["answer"]},
        {"id": "q0", "output": "?"},
        {"id": "q1", "output": ""},
        {"id": "q2", "output": None},
        {"id": "x", "output": "A"},
    ]
    recorded(root, "m", rows)
    results = publish(root)
    assert results.value("SELECT list(kind ORDER BY line) FROM problems") == ["repeated", "unreadable", "unknown"]
    assert results.rows("SELECT rank, value, coverage FROM leaderboard") == [
        {"rank": None, "value": 0.5, "coverage": 0.5}
    ]


def test_colliding_ids_need_a_source(root):
    first, second = bank(root, items(1), "a.jsonl"), bank(root, items(1, seed=3), "b.jsonl")
    recorded(root, "m", [{"id": "q0", "output": "A"}])
    with pytest.raises(ModelError, match=r"line 1.*a\.jsonl, b\.jsonl.*source"):
        publish(root)
    write_jsonl(
        root / "m.jsonl",
        [
            {"id": "q0", "source": name, "output": listed[0]["answer"]}
            for name, listed in (("a.jsonl", first), ("b", second))
        ],
    )
    assert metric(publish(root), "m")["value"] == 1


def test_a_score_that_hides_a_reading_problem_is_pointed_out(root):
    listed = bank(root, items(8))
    cases = [{"id": f"c{at}", "format": "open_label", "question": f"病案{at}", "answer": ["肝郁"]} for at in range(5)]
    bank(root, cases, "cases.jsonl")
    replies = [{"id": item["id"], "output": f"A, B, C, D, E 之中，答案：{item['answer']}"} for item in listed]
    recorded(root, "m", replies + [{"id": case["id"], "output": "抱歉，无法回答。"} for case in cases])
    told = " ".join(model_warnings(publish(root)))
    assert "scores 0.0% by the literal scan but 100.0% read carefully" in told
    assert "matches nothing on any item" in told
    assert "no answer could be read in 100% of its replies" in told
