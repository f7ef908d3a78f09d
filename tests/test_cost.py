"""Published tokens equal the server's own count, and a dry run foresees what is asked."""

import json
import shutil

import pytest

import tcmqa
from cabinet import cabinet, completion, drawer, error, id_of, knowing, number_in
from support import bank, configure, metric, publish, recorded
from tcmqa.cli.common import progress_bars
from tcmqa.cli.plans import show_plan
from tcmqa.cli.summary import show_summary
from tcmqa.core import progress
from tcmqa.core.project import Project
from tcmqa.evaluation.predictions.attempts import predict
from tcmqa.inference.engines.server.server_answers import Answer, read_bill
from tcmqa.inference.spending.tally import money
from tcmqa.release.costs import costs_of, missing_counts
from tcmqa.release.lineage import trace
from tcmqa.release.review_desk import decide
from tcmqa.release.verification import verify
from tcmqa.run_plan import plan_run
from tcmqa.web.report.board import boards
from tcmqa.web.report.cost_section import cost
from tcmqa.web.report.tables import as_text

PRICE = 'price = { input = 2, output = 8, currency = "USD" }\n'
SHARING = (
    'protocols = ["tcmqa", "rotation", "twice"]\n[protocols.twice]\nbase = "tcmqa"\nsamples = 2\ntemperature = 1.0'
)


@pytest.fixture(autouse=True)
def counting(root, server):
    cabinet(root, 6)
    server.answer = knowing
    server.count = lambda body, text: (len(body["messages"][-1]["content"]), 1 + number_in(body) % 3)


def totals(results, prefix="", model="served"):
    return tuple(metric(results, model, f"{prefix}{side}_tokens")["value"] for side in ("input", "output"))


def test_totals_equal_the_servers_and_have_lineage(root, server, capsys):
    configure(root, server.entry(settings=PRICE + SHARING))
    with progress_bars():
        first = publish(root)
    decide(Project(root), first, id_of(first, 0), "exclude", "A test")
    configure(root, server.entry(settings=PRICE.replace("8", "10") + SHARING))
    results = publish(root)
    assert len(server.requests) == 6 * (5 + 2) < results.value("SELECT count(*) FROM predictions")
    assert totals(results) == totals(results, "spent_") == server.billed()
    paid = (2 * server.billed()[0] + 10 * server.billed()[1]) / 1e6
    for name in ("cost", "spent"):
        traced = trace(results, metric(results, "served", name)["metric_id"])
        assert (traced["metric"]["value"], traced["recomputed"]) == pytest.approx((paid, paid))
        assert traced["metric"]["signature"].endswith("price:2.0/10.0|currency:USD")
    assert metric(results, "served", "input_tokens", "protocol=tcmqa")["n"] == 6
    assert verify(results).differences == []
    shown = [as_text(cell) for cell in cost(boards(results)[0], results).tables[0].rows[0]]
    assert shown == ["served", *(f"{count:,}" for count in server.billed()), money(paid), "USD", "2 / 10"]
    show_summary(Project(root), results)
    printed = capsys.readouterr()
    assert money(paid, "USD") in printed.out
    assert "Asking served: 42 of 42, " in printed.err
    assert "/s, took 0:00:0" in printed.err and ", spent 0.00" in printed.err
    (log,) = root.glob("replies/spending/*.jsonl")
    log.write_text(log.read_text().replace('"tokens": [', '"tokens": [1', 1))
    assert "does not hold the spending" in verify(results).differences[0]


def test_all_that_was_billed_is_spent_though_fewer_replies_are_published(root, server):
    gave_up, before = [], 0

    def interfere(body):
        if "top_k" in body:
            return error(400, "Unrecognized request argument supplied: top_k")
        if number_in(body) == 3 and not gave_up and before:
            gave_up.append(body)
            server.bills.append((70, 9))
            return completion("A", "network_error", usage=(70, 9))
        return None

    server.interfere = interfere
    configure(root, server.entry(settings="concurrency = 1"))
    predict(Project(root), "served")
    before = len(server.bills)
    assert predict(Project(root), "served", force=True) == 6
    results = publish(root)
    assert gave_up and before > 6
    assert totals(results, "spent_") == server.billed()
    assert metric(results, "served", "spent_requests")["value"] == len(server.bills)
    assert metric(results, "served", "output_tokens")["value"] == 12
    assert metric(results, "served", "cost") is None


def test_a_missing_count_is_unknown_and_never_zero(root, server):
    server.count = lambda body, text: (50, 2) if number_in(body) < 4 else None
    configure(root, server.entry(settings=PRICE))
    rows = [{"id": f"d{number}", "output": "A"} for number in range(6)]
    recorded(root, "plain", rows)
    recorded(root, "zeros", [row | {"input_tokens": 0, "output_tokens": 0} for row in rows], PRICE)
    recorded(root, "counted", [row | {"prompt_tokens": 10, "completion_tokens": 1} for row in rows], PRICE)
    results = publish(root)
    costs = {found.model: found for found in costs_of(results)}
    assert (totals(results), metric(results, "served", "cost")["n"]) == ((200, 8), 4)
    assert missing_counts(results)[0].startswith("served: 2 of its 6 replies have no count")
    assert (costs["zeros"].value("cost"), costs["zeros"].value("uncounted_replies")) == (None, 6)
    assert (costs["counted"].value("cost"), costs["counted"].value("spent")) == (pytest.approx(168e-6), None)
    assert "plain" not in costs


def streamed(*chunks):
    return "".join(f"data: {json.dumps(chunk)}\n\n" for chunk in chunks)


def with_usage(**usage):
    return json.dumps(completion("A")[1] | {"usage": usage})


DELTA = {"choices": [{"delta": {"content": "A"}, "finish_reason": "stop"}]}
USAGE = {"prompt_tokens": 9, "completion_tokens": 5}


@pytest.mark.parametrize(
    ("status", "text", "billed"),
    [
        (200, with_usage(**USAGE, total_tokens=14, completion_tokens_details={"reasoning_tokens": 4}), (9, 5)),
        (200, with_usage(**USAGE, total_tokens=17, completion_tokens_details={"reasoning_tokens": 3}), (9, 8)),
        (200, with_usage(**USAGE, completion_tokens_details={"reasoning_tokens": 30}), (9, 35)),
        (200, with_usage(prompt_tokens=9, total_tokens=99), (9, 90)),
        (200, with_usage(input_tokens=9.0, output_tokens=5), (9, 5)),
        (200, with_usage(prompt_tokens=0, completion_tokens=0, total_tokens=0), (None, None)),
        (200, with_usage(prompt_tokens="9", completion_tokens=float("nan")), (None, None)),
        (200, streamed(DELTA, {"choices": [], "usage": USAGE}), (9, 5)),
        (200, streamed({"choices": [DELTA["choices"][0] | {"usage": USAGE}]}), (9, 5)),
        (200, streamed(DELTA | {"usage": USAGE}, {"error": {"message": "lost"}}), (9, 5)),
        (200, streamed(DELTA, {"error": {"message": "lost"}}), (None, None)),
        (200, '{"error": {"message": "busy"}}', None),
        (429, '{"error": {"message": "busy"}}', None),
    ],
)
def test_what_an_answer_says_was_billed(status, text, billed):
    assert read_bill(Answer(status, text)) == billed


def stored_files(root):
    return {path: path.stat().st_mtime_ns for name in ("replies", "results") for path in (root / name).rglob("*")}


def test_a_dry_run_foresees_the_requests_and_changes_nothing(root, server, capsys):
    configure(root, server.entry(settings=PRICE + "budget = 1\n" + SHARING) + server.entry("other"))
    server.answer = lambda prompt: "" if "第2格" in prompt else knowing(prompt)

    def foreseen_then_asked(limit=None, force=False, ask_again=()):
        before, billed, files = len(server.requests), server.billed(), stored_files(root)
        found = tcmqa.dry_run(root, models="served", limit=limit, force=force, ask_again=ask_again)
        assert (len(server.requests), stored_files(root)) == (before, files)
        predict(Project(root, limit), "served", force, ask_again)
        (plan,) = found.models.itertuples()
        assert plan.requests == len(server.requests) - before > 0
        assert plan.budget_left == pytest.approx(1 - (2 * billed[0] + 8 * billed[1]) / 1e6)
        assert found.stages[0] == "predictions" and found.stages[-1] == "report"
        return plan, server.billed()[0] - billed[0]

    plan, _ = foreseen_then_asked(limit=2)
    assert (plan.uses_rule, plan.most_output_tokens) == (True, 16 * 14)
    plan, taken = foreseen_then_asked()
    assert (plan.uses_rule, plan.input_tokens) == (False, pytest.approx(taken, rel=0.02))
    assert foreseen_then_asked(ask_again=("empty",))[0].requests == 7
    assert foreseen_then_asked(force=True)[0].requests == 42
    shutil.rmtree(root / ".tcmqa")
    show_plan(plan_run(Project(root), [], False, []))
    rows = [line.split()[:2] for line in capsys.readouterr().out.splitlines()]
    assert ["other", "6"] in rows and ["served", "0"] in rows
    with pytest.raises(tcmqa.UsageError, match="no kind of reply"):
        tcmqa.dry_run(root, ask_again="wrong")


def test_extraction_is_foreseen_budgeted_and_published(root, server):
    bank(root, [drawer(0)])
    (root / "sources" / "paper.txt").write_text("1. 君主之官是\nA. 心 B. 肝 C. 脾 D. 肺 E. 肾\n答案：A\n", "utf-8")
    server.answer = lambda prompt: knowing(prompt) if "药柜" in prompt else '{"items": [], "keys": []}'

    def with_budget(budget):
        reader = server.entry("reader", f"{PRICE}protocols = []\nbudget = {budget}")
        configure(root, '[extract]\nmode = "llm"\nmodel = "reader"\n' + reader + server.entry())

    with_budget(0)
    reading, scoring = plan_run(Project(root), [], False, []).models
    assert (reading.purpose, reading.requests, reading.budget_left) == ("extraction", 1, 0)
    assert scoring.requests is None and "need reader" in scoring.note
    with pytest.raises(tcmqa.TcmqaError, match=r"with reader: its budget of 0\.00 USD is used up"):
        publish(root)
    assert not server.requests
    with_budget(1)
    results = publish(root)
    read, scored = totals(results, "spent_", "reader"), totals(results)
    assert (read[0] + scored[0], read[1] + scored[1]) == server.billed()
    assert verify(results).differences == []


def test_the_rate_is_that_of_the_last_minutes(monkeypatch):
    now = [0]
    monkeypatch.setattr(progress.time, "monotonic", lambda: now[0])
    task, lines = progress.Task("Asking m", 4000, True, lambda: "spent 1.00"), []
    with progress.in_lines(task, lines.append) as moved:
        for now[0] in range(1000, 1400):  # after a long wait for the model to load
            task.advance(2)
            moved()
    assert lines[-1] == "Asking m: 800 of 4,000, 2.0/s, 0:26:40 left, spent 1.00"
    assert len(lines) == 26
