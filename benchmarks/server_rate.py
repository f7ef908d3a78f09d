"""Asking a fast server and storing its replies, against a bare loop that sends the same requests and parses them."""

import argparse
import asyncio
import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import aiohttp

from harness import make_project
from rounds import Times, clocked, print_comparison
from tcmqa.core.collector import collect_seldom
from tcmqa.core.project import Project
from tcmqa.engines import Decoding, Request
from tcmqa.inference.asker import Asker
from tcmqa.inference.engines.server.fields import request_body
from tcmqa.inference.model_pins import pin_model

QUESTION = (
    "以下是中医考试的单项选择题，请直接给出正确答案的字母。\n\n"
    "患者{}号，胁肋胀痛，走窜不定，每因情志变化而增减，胸闷腹胀，嗳气频作，舌苔薄白，脉弦。治疗应首选\n"
    "A. 龙胆泻肝汤\nB. 柴胡疏肝散\nC. 血府逐瘀汤\nD. 一贯煎\nE. 茵陈蒿汤\n答案："
)
BUDGET = "price = { input = 1, output = 4 }\nbudget = 1000\n"


@contextmanager
def serving(delay: float) -> Iterator[str]:
    command = [sys.executable, str(Path(__file__).with_name("fast_server.py")), str(delay)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        assert server.stdout
        yield f"http://127.0.0.1:{int(server.stdout.readline())}/v1"


def ask(root: Path, requests: list[Request]) -> None:
    project = Project(root)
    with Asker(project, pin_model(project, "served", project.config.models["served"])) as asker:
        asker.fetch(requests)
    assert asker.asked == len(requests)


def bodies_sent(root: Path, requests: list[Request]) -> list[dict[str, Any]]:
    (fields,) = json.loads(next(root.glob("replies/*/settled.json")).read_bytes())["fields"].values()
    return [request_body(request, fields, "model") for request in requests]


async def bare_loop(url: str, bodies: list[dict[str, Any]], concurrency: int) -> None:
    waiting, texts = iter(bodies), []

    async def work(session: aiohttp.ClientSession) -> None:
        for body in waiting:
            async with session.post(f"{url}/chat/completions", json=body) as response:
                texts.append(json.loads(await response.read())["choices"][0]["message"]["content"])

    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as session:
        await asyncio.gather(*(work(session) for _ in range(concurrency)))
    assert len(texts) == len(bodies)


def one_round(url: str, count: int, concurrency: int, more: str) -> tuple[Times, Times]:
    requests = [Request(QUESTION.format(number), Decoding()) for number in range(count)]
    entry = f'[models.served]\nname = "model"\nbase_url = "{url}"\nconcurrency = {concurrency}\n{more}'
    with tempfile.TemporaryDirectory() as folder:
        root = make_project(Path(folder), entry)
        ours = clocked(lambda: ask(root, requests))
        bodies = bodies_sent(root, requests)
    return ours, clocked(lambda: asyncio.run(bare_loop(url, bodies, concurrency)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--requests", type=int, default=10_000)
    parser.add_argument("--concurrency", type=int, default=64)
    parser.add_argument("--rate", type=int, default=2500, help="what the server can take a second; 0 for no limit")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--budget", action="store_true", help="give the model a price and a budget")
    given = parser.parse_args()
    more = BUDGET if given.budget else ""
    collect_seldom()  # as the command line does
    with serving(given.concurrency / given.rate if given.rate else 0) as url:
        rounds = [one_round(url, given.requests, given.concurrency, more) for _ in range(given.rounds)]
    print_comparison(rounds, given.requests)


if __name__ == "__main__":
    main()
