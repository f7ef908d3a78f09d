"""A reply is scored; too long and refused score 0 and are counted; anything else is a failure, and never a score."""

import contextlib
import signal
import subprocess
import threading
import time

import pytest

from cabinet import (
    cabinet,
    completion,
    drawer,
    error,
    id_of,
    key_of,
    knowing,
    number_in,
    ranked,
    score,
)
from support import TCMQA, bank, command, configure, metric, publish, publish_despite_failures
from tcmqa.core.project import Project
from tcmqa.evaluation.predictions.attempts import predict, stale_models
from tcmqa.release.release_warnings import model_warnings
from tcmqa.release.review_desk import decide
from tcmqa.release.verification import verify

REASONING = 'protocols = ["reasoning"]\n'


@pytest.fixture(autouse=True)
def all_knowing(root, server):
    cabinet(root)
    configure(root, server.entry(settings="retries = 1"))
    server.answer = knowing


def on_items(server, numbers, answer):
    server.interfere = lambda body: answer if number_in(body) in numbers else None


@pytest.mark.parametrize(
    "answer",
    [
        completion("", "insufficient_system_resource"),
        completion("A", "network_error"),
        completion(None, None),
        completion("", "stop"),
        completion("", "stop", usage=(60, 0)),
        error(500, "failed to allocate the buffer for context size 4096: out of memory"),
        error(503, "the content_filter service is down"),
        error(400, "Bad request"),
        (200, {"error": {"message": "Provider returned error", "code": 502}}, {}),
        (200, {"choices": []}, {}),
        (200, b"<html>Bad gateway</html>", {}),
    ],
)
def test_a_failure_is_never_stored(root, server, answer):
    configure(root, server.entry(settings="retries = 0"))
    on_items(server, {3}, answer)
    results, failures = publish_despite_failures(root)
    assert "1 of 10 requests failed" in failures["served"]
    assert results.rows("SELECT rank, value, coverage FROM leaderboard") == [
        {"rank": None, "value": 1, "coverage": 0.9}
    ]
    server.interfere = lambda body: None
    assert predict(Project(root), "served") == 1


@pytest.mark.parametrize(
    ("answer", "finish"),
    [
        (error(400, "Input data may contain inappropriate content.", code="data_inspection_failed"), "refused"),
        (error(400, "Content Exists Risk"), "refused"),
        (error(400, "系统检测到输入或生成内容可能包含不安全或敏感内容", code="1301"), "refused"),
        (completion("D", "sensitive", first=[("D", -0.1)]), "refused"),
        (completion(None, "content_filter"), "refused"),
        (completion(None, refusal="I can't help with Dosage."), "refused"),
        (error(400, "Range of input length should be [1, 6000]"), "too_long"),
        (error(400, "Prompt exceeds max length", code="1261"), "too_long"),
        (error(400, "the request exceeds the available context size, try increasing it"), "too_long"),
    ],
)
def test_refused_and_too_long_score_0_and_are_counted(root, server, answer, finish):
    on_items(server, {3}, answer)
    results = publish(root)
    assert ranked(results) == metric(results, "served", "accuracy_logprob")["value"] == 0.9
    assert metric(results, "served", finish)["value"] == 0.1


def test_an_item_that_always_fails_stops_counting_once_it_is_excluded(root, server):
    configure(root, server.entry(settings="retries = 0"))
    on_items(server, {3}, error(400, "a filter of a kind that is new to us"))
    results, _ = publish_despite_failures(root)
    decide(Project(root), results, "d3", "exclude", "The provider will not take it")
    results = publish(root)
    assert (ranked(results), results.value("SELECT status FROM models")) == (1, "complete")
    assert stale_models(Project(root)) == []
    decide(Project(root), results, "d3", "keep", "It may now")
    assert stale_models(Project(root)) == ["served"]


def test_a_model_that_is_refused_on_most_items_has_failed(root, server):
    on_items(server, set(range(6)), error(400, "Content Exists Risk"))
    for _ in range(2):
        results, failures = publish_despite_failures(root)
        assert "refused 6 of 10" in failures["served"]
        assert results.rows("FROM leaderboard") == []
    server.interfere = lambda body: None
    assert predict(Project(root), "served", ask_again=("refused",)) == 6
    assert score(root) == 1


def test_an_account_without_credit_fails_at_once(root, server):
    server.interfere = lambda body: (200, {"error": {"message": "Insufficient credits", "code": 402}}, {})
    assert "Insufficient credits" in publish_despite_failures(root)[1]["served"]
    assert len(server.requests) == 1


def test_a_server_that_goes_down_is_not_asked_every_item(root, server):
    cabinet(root, 100)
    configure(root, server.entry(settings="retries = 0\nconcurrency = 2"))
    server.interfere = lambda body: error(503, "down") if len(server.requests) > 5 else None
    results, failures = publish_despite_failures(root)
    assert "8 requests failed in a row" in failures["served"]
    assert (results.value("SELECT status FROM models"), len(server.requests) < 20) == ("failed", True)


@pytest.mark.slow
def test_empty_replies_are_pointed_out_and_can_be_asked_again_alone(root, server):
    on_items(server, {3, 4}, completion("", usage=(60, 1)))
    results = publish(root)
    assert ranked(results) == 0.8
    assert any("2 of its replies are empty" in told and "--ask-again empty" in told for told in model_warnings(results))
    server.interfere = lambda body: None
    server.requests.clear()
    assert command("run", "--project", root, "--ask-again", "empty").returncode == 0
    assert (sorted(map(number_in, server.requests)), score(root)) == ([3, 4], 1)
    assert command("run", "--project", root, "--ask-again", "wrong").returncode == 2


@pytest.mark.parametrize(
    "thinking",
    [
        lambda body: completion("", "length", reasoning_content="Let me look"),
        lambda body: completion(None, "length", usage=(60, 16)),
        lambda body: completion("<think>\n嗯，A", "length"),
        lambda body: completion("嗯，A 和</think>B" if body["max_tokens"] > 16 else "嗯，A 和", "length"),
    ],
    ids=["apart", "hidden", "marked", "opened by the template"],
)
def test_a_model_that_thinks_although_told_not_to_fails_with_advice(root, server, thinking):
    server.interfere = thinking
    results, failures = publish_despite_failures(root)
    assert 'protocols = ["reasoning"]' in failures["served"]
    assert results.rows("FROM leaderboard") == []
    assert not list(root.glob("replies/*/*.parquet"))


def test_a_model_that_rambles_is_not_taken_for_one_that_thinks(root, server):
    server.answer = lambda prompt: (f"这道题应当选{knowing(prompt)}，因为", "length")
    results = publish(root)
    assert ranked(results) == 1
    assert any("They may be thoughts" in told for told in model_warnings(results))


def test_a_gateways_error_in_place_of_the_text_is_a_failure(root, server):
    configure(root, server.entry(settings="retries = 0\nconcurrency = 1"))
    server.interfere = lambda body: (
        completion("[ERROR] Connection reset", usage=(0, 0))
        if len(server.requests) == 4
        else completion(key_of(number_in(body)), usage=(60, 2))
    )
    assert "the model did not write it" in publish_despite_failures(root)[1]["served"]
    assert score(root) == 1


def test_letters_in_a_finished_thought_are_not_scanned(root, server):
    server.answer = lambda prompt: f"<think>Check A and B</think>\n{knowing(prompt)}"
    results = publish(root)
    assert (ranked(results), metric(results, "served", "accuracy_logprob")) == (1, None)
    assert results.value("SELECT list(DISTINCT reasoning) FROM predictions") == ["Check A and B"]
    assert any("although told not to" in told for told in model_warnings(results))
    assert verify(results).differences == []


@pytest.mark.parametrize(
    ("usual", "cut_off", "expected"),
    [
        ("好。\n</think>\n\n答案：{}", "答案可能是D。再想想，", 0.9),
        ("好。\n</think>\n\n答案：{}", "草稿：\n答案：D\n再想想，", 0.9),
        ("好。\n</think>\n\n答案：{}", "好。</think>答案：D。因为", 1),
        ("答案：{}", "答案可能是D。再想想，", 0.9),
        ("答案：{}", "答案：D\n解析：药柜", 1),
    ],
)
def test_a_reply_cut_off_before_its_thought_ends_is_unreadable(root, server, usual, cut_off, expected):
    configure(root, server.entry(settings=REASONING))
    server.answer = lambda prompt: usual.format(knowing(prompt))
    on_items(server, {3}, completion(cut_off, "length"))
    results = publish(root)
    assert ranked(results) == expected
    assert verify(results).differences == []


def test_the_thoughts_first_token_gives_no_reading(root, server):
    configure(root, server.entry(settings=REASONING))
    server.interfere = lambda body: completion(
        [{"type": "thinking", "thinking": [{"type": "text", "text": "Okay"}]}, {"type": "text", "text": "答案：A"}],
        first=[("Okay", -0.01), ("A", -9.0)],
    )
    results = publish(root)
    assert (ranked(results), metric(results, "served", "accuracy_logprob")) == (0.2, None)


@pytest.mark.parametrize(
    ("count", "expected"),
    [
        (lambda prompt: min(len(prompt), 1024), 0.8),
        (lambda prompt: len(prompt) if len(prompt) <= 1024 else 514, 0.8),
        (lambda prompt: min(len(prompt), 128), 0.7),
        (len, 1),
        (lambda prompt: len(prompt) // 64 * 64, 1),
        (lambda prompt: 7, 1),
    ],
    ids=["cut to the context", "cut to half of it", "a tiny context", "whole", "rounded counts", "made-up counts"],
)
def test_a_prompt_that_the_server_cut_is_too_long(root, server, count, expected):
    long_ones = [drawer(n, question=f"药柜第{n}格" + "很长的题" * size) for n, size in ((7, 200), (8, 290), (9, 900))]
    bank(root, [*map(drawer, range(7)), *long_ones])
    server.interfere = lambda body: completion(
        key_of(number_in(body)), usage=(count(body["messages"][-1]["content"]), 1)
    )
    results = publish(root)
    assert ranked(results) == expected
    if expected < 1:
        assert results.value("SELECT finish FROM predictions WHERE item_id = ?", id_of(results, 9)) == "too_long"


def test_the_timeout_bounds_a_slow_drip(root, server):
    stop = threading.Event()

    def drip(out):
        with contextlib.suppress(OSError):
            out.write(b"HTTP/1.0 200 OK\r\n\r\n")
            for _ in range(600):
                out.write(b" ")
                if stop.wait(0.1):
                    return

    configure(root, server.entry(settings="timeout = 1\nretries = 0"))
    on_items(server, {3}, (200, drip, {}))
    assert "no whole answer within 1 seconds" in publish_despite_failures(root)[1]["served"]
    stop.set()


@pytest.mark.slow
def test_ctrl_c_does_not_wait_for_a_hung_server(root, server):
    hung, released = threading.Event(), threading.Event()

    def hang(body):
        if len(server.requests) > 4:
            hung.set()
            released.wait(120)

    configure(root, server.entry(settings="concurrency = 1"))
    server.interfere = hang
    run = subprocess.Popen(
        [TCMQA, "run", "--project", root],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    )
    try:
        assert hung.wait(120)
        time.sleep(0.2)
        run.send_signal(signal.SIGINT)
        assert run.wait(60) == 130
    finally:
        released.set()
        run.kill()
    server.interfere = lambda body: None
    assert predict(Project(root), "served") == 6
