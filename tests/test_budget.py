"""A budget holds over all runs, whatever is changed or killed between them."""

import itertools
import os
import shutil
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cabinet import cabinet, knowing
from support import configure, metric, publish, publish_despite_failures
from tcmqa.core.config import ModelSpec
from tcmqa.core.config.model_spec import Price
from tcmqa.core.project import Project
from tcmqa.core.storage.shards import append_shard
from tcmqa.errors import ModelError, StorageError
from tcmqa.evaluation.predictions.attempts import ModelState, model_state, predict
from tcmqa.inference.accounts import accounts_of, spent_by
from tcmqa.inference.asker import Again, Asker
from tcmqa.inference.engines.interface import Decoding, Request
from tcmqa.inference.model_pins import pin_model
from tcmqa.inference.spending.meter import BudgetSpent, Meter
from tcmqa.inference.spending.tally import Counts, Demand

PRICE = "price = { input = 10_000, output = 100_000 }\n"  # so that a request costs 1
TOKENS = (80, 2)


@pytest.fixture(autouse=True)
def counting(server):
    server.answer, server.count = knowing, lambda body, text: TOKENS


def entry(server, budget, more="", key="served"):
    return server.entry(settings=f"{PRICE}budget = {budget}\n{more}").replace("[models.served]", f"[models.{key}]")


def ask(root, key="served", wording="", force=False):
    """Forty requests, or as many as the budget allows. Returns how many replies were stored."""
    project = Project(root)
    requests = [Request(f"{wording}药柜第{number:02}格", Decoding()) for number in range(40)]
    with Asker(project, pin_model(project, key, project.config.models[key])) as asker, suppress(BudgetSpent):
        asker.fetch(requests, Again(force))
    return asker.asked


def spent(root, key="served"):
    project = Project(root)
    tally = spent_by(project, accounts_of(project, project.config.models)[key])
    return tally.charged().cost(project.config.models[key].price)


def test_asking_stops_at_the_budget_and_goes_on_when_it_is_raised(root, server):
    cabinet(root, 20)
    configure(root, entry(server, 0))
    results, _ = publish_despite_failures(root)
    assert (server.requests, results.value("SELECT status FROM models")) == ([], "not run")
    configure(root, entry(server, 4.5))
    results, failures = publish_despite_failures(root)
    assert "budget of 4.50 is used up: it has spent 5.00 over all runs" in failures["served"]
    assert results.value("SELECT status FROM models WHERE reason LIKE '%raise `budget`%'") == "partial"
    assert len(server.requests) == results.value("SELECT count(*) FROM predictions") == 5
    assert model_state(Project(root), "served") == ModelState.FAILED  # which the sensors leave alone
    assert publish_despite_failures(root)[0].info["release_id"] == results.info["release_id"]
    configure(root, entry(server, 20))
    assert model_state(Project(root), "served") == ModelState.DUE
    assert metric(publish(root), "served", "spent")["value"] == len(server.requests) == 20


def test_no_change_gives_a_model_its_budget_again(root, server):
    configure(root, entry(server, 5))
    assert (ask(root), ask(root, wording="请问"), ask(root, force=True)) == (5, 0, 0)
    shutil.rmtree(root / ".tcmqa")
    for key, more in [("served", 'revision = "2"'), ("renamed", ""), ("again", "settings = { top_p = 0.5 }")]:
        configure(root, entry(server, 5, more, key))
        assert ask(root, key) == 0
    configure(root, entry(server, 5).replace("/v1", "/v2"))
    assert ask(root) == 0
    configure(root, entry(server, 7, 'revision = "2"', "renamed"))
    assert (ask(root, "renamed"), spent(root, "renamed"), len(server.requests)) == (2, 7, 7)


def test_two_entries_for_one_model_have_a_budget_each(root, server):
    thinking = entry(server, 3, "settings = { enable_thinking = true }", "thinking")
    configure(root, entry(server, 5) + thinking)
    assert (ask(root, "thinking"), ask(root)) == (3, 5)
    configure(root, entry(server, 5, key="renamed") + thinking)
    assert (spent(root, "renamed"), spent(root, "thinking")) == (5, 3)
    configure(root, thinking)
    assert spent(root, "thinking") == 3


def test_two_runs_at_once_share_the_budget(root, server):
    server.interfere = lambda body: time.sleep(0.02)
    with ThreadPoolExecutor() as pool:
        configure(root, entry(server, 9, "concurrency = 2"))
        first = pool.submit(ask, root)
        while not server.requests:
            time.sleep(0.005)
        configure(root, entry(server, 9, 'revision = "2"'))
        assert (ask(root), first.result(), len(server.requests)) == (0, 9, 9)


def test_replies_in_flight_are_stored_even_if_they_are_dearer_than_all_before(root, server):
    configure(root, entry(server, 6, "concurrency = 4"))
    all_in_flight = threading.Barrier(4)
    server.count = lambda body, text: (80, 92) if server.bills else TOKENS
    server.interfere = lambda body: time.sleep(0.03 * all_in_flight.wait(20)) if server.bills else None
    assert ask(root) == len(server.requests) == 1 + 4


def ask_until_killed(root, server):
    """Two requests are answered, and the kill comes with four more in flight."""
    before, in_flight, killed = len(server.requests), threading.Barrier(4 + 1), threading.Event()
    arrivals = itertools.count()

    def hold(body):
        if next(arrivals) >= 2:
            in_flight.wait(20)
            killed.wait(20)

    server.interfere = hold
    if not (child := os.fork()):
        try:
            ask(root)
        finally:
            os._exit(0)
    try:
        in_flight.wait(20)
    finally:
        os.kill(child, signal.SIGKILL)
        os.waitpid(child, 0)
        killed.set()
    assert len(server.requests) == before + 6


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_repeated_kills_spend_no_more(root, server):
    configure(root, entry(server, 20, "concurrency = 4"))
    for _ in range(3):
        ask_until_killed(root, server)
        with max(root.glob("replies/spending/*.jsonl")).open("a") as log:
            log.write('{"ended": 1, "tok')
    assert not list(root.glob("replies/*/*.parquet"))
    server.interfere = lambda body: None
    assert (ask(root), len(server.requests), spent(root)) == (2, 20, 20)


def test_replies_without_a_log_count_and_a_damaged_log_is_refused(root, server):
    configure(root, entry(server, 5))
    ask(root)
    (log,), (shard,) = root.glob("replies/spending/*.jsonl"), root.glob("replies/*/*.parquet")
    log.write_text(log.read_text().replace('"limit"', '"?"', 1))
    with pytest.raises(StorageError, match="damaged at line 2"):
        ask(root)
    log.unlink()
    assert spent(root) == 5
    append_shard(shard.parent, pq.read_table(shard).drop_columns(["log"]))  # as the version before stored it
    shard.unlink()
    configure(root, entry(server, 8, 'revision = "2"'))
    assert (ask(root), spent(root)) == (3, 8)


def test_a_server_that_counts_nothing_is_charged_the_most_it_could_bill(root, server):
    cabinet(root)
    server.count = lambda body, text: None
    configure(root, entry(server, 10))
    results, failures = publish_despite_failures(root)
    size = len(server.requests[0]["messages"][0]["content"].encode())
    each = (size + 64) / 100 + 16 / 10
    assert len(server.requests) == int(10 / each) + 1
    assert f"a safe estimate for {len(server.requests)} requests" in failures["served"]
    assert {row["metric"] for row in results.rows("FROM costs")} == {
        "spent_requests",
        "uncounted_requests",
        "uncounted_replies",
    }


PAID_ENGINE = """
from tcmqa.engines import EngineKind, Reply

class Paid:
    def __init__(self, model):
        pass

    def generate(self, requests):
        return ((position, Reply("A", input_tokens=80, output_tokens=2)) for position in range(len(requests)))

ENGINE = EngineKind("my_package:Paid")
"""


def test_a_plug_in_is_handed_no_more_than_its_budget_pays_for(root, plug_in):
    plug_in(PAID_ENGINE, "[tcmqa.engines]\npaid = my_package:ENGINE")
    configure(root, f'[models.served]\nname = "m"\nengine = "paid"\n{PRICE}budget = 7')
    assert (ask(root), spent(root), ask(root)) == (7, 7, 0)


def test_a_server_that_is_down_costs_nothing(root, server):
    cabinet(root)
    configure(root, entry(server, 1, "retries = 0"))
    server.__exit__()
    with pytest.raises(ModelError, match="connection error"):
        predict(Project(root), "served")
    assert (spent(root), list(root.glob("replies/spending/*"))) == (0, [])


@given(st.randoms(use_true_random=False), st.integers(0, 300), st.integers(1, 8))
def test_a_request_starts_only_while_less_than_the_budget_is_billed(rng, budget, concurrency):
    meter = Meter(ModelSpec(price=Price(input=1e6, output=1e6), budget=float(budget)))
    in_flight, billed = [], 0
    while meter.has_room() or in_flight:
        if meter.has_room() and len(in_flight) < concurrency:
            assert billed < budget
            in_flight.append(meter.start(Demand(rng.randint(1, 40), rng.choice([4, 16]))))
        else:
            counts = Counts(rng.randint(1, 40), rng.randint(0, 16))
            billed += sum(counts)
            meter.end(in_flight.pop(rng.randrange(len(in_flight))), counts)
    assert budget <= billed <= budget + concurrency * 56
