"""When requests are sent: pauses between tries, how many are in flight, and through which proxy."""

import os
import threading
import time
from contextlib import closing

import pytest

from stand_ins import ChatServer
from tcmqa.core.config import ModelSpec
from tcmqa.engines import Decoding, ModelHandle, Request
from tcmqa.inference.engines.launcher import open_engine
from tcmqa.inference.engines.server.client import pause_after


def engine_for(server, **settings):
    spec = ModelSpec(name="served", base_url=f"{server.url}/v1", **settings)
    return open_engine(ModelHandle(spec, "openai", "served"))


def requests(count):
    return [Request(f"第{number}题", Decoding()) for number in range(count)]


def test_the_pause_doubles_up_to_a_minute_unless_the_server_names_one():
    for tries, least in [(1, 0.5), (2, 1), (3, 2), (7, 32), (8, 60), (5000, 60)]:
        assert least <= pause_after(tries, None) <= least + 0.25
    assert (pause_after(1, 7), pause_after(1, 86_400)) == (7, 600)


def test_a_slow_request_holds_up_no_other(server):
    released = threading.Event()
    server.interfere = lambda body: released.wait(20) and None if "第1题" in str(body) else None
    positions = []
    with engine_for(server, concurrency=2) as engine:
        for position, _ in engine.generate(requests(6)):
            positions.append(position)
            if position == 5:
                released.set()
    assert positions == [0, 2, 3, 4, 5, 1]


def test_no_more_is_sent_while_outcomes_are_not_taken(server):
    with engine_for(server, concurrency=3) as engine, closing(engine.generate(requests(20))) as outcomes:
        next(outcomes), next(outcomes)  # the one that settles the fields, and one of the next three
        time.sleep(0.1)
    assert len(server.requests) <= 1 + 3


@pytest.mark.parametrize(("exempt", "expected"), [("", (1, 0)), ("127.0.0.1", (0, 1))])
def test_the_proxy_of_the_environment(server, monkeypatch, exempt, expected):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    with ChatServer() as proxy:
        monkeypatch.setenv("http_proxy", proxy.url)
        monkeypatch.setenv("no_proxy", exempt)
        with engine_for(server) as engine:
            list(engine.generate(requests(1)))
    assert (len(proxy.requests), len(server.requests)) == expected
