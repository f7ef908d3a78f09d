"""120 simulated clients submit 150 responses each, nonstop, while the pipeline reads and the server is killed."""

import argparse
import http.client
import json
import statistics
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

import tcmqa
from harness import TCMQA, make_project, start_server, timed
from study_client import Client
from synthetic import make_items
from tcmqa.study.database import response_count, response_rows

_GIVE_UP_AFTER_SECONDS = 900


def practise(port: int, person: dict, deadline: float) -> tuple[list[tuple[str, str]], list[float]]:
    """What the server acknowledged, and the seconds from each submission to the next item."""
    client, acknowledged, latencies = Client(port), [], []
    client.sign_in(person["code"])
    while client.field("item") and time.monotonic() < deadline:
        form, started = client.form(), time.perf_counter()
        try:
            if client.request("/respond", form) == 303:
                acknowledged.append((person["pseudonym"], form["item"]))
            client.request("/")
            latencies.append(time.perf_counter() - started)
        except (OSError, http.client.HTTPException):
            time.sleep(0.3)  # then send the same form again, as a person would
    return acknowledged, latencies


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clients", type=int, default=120)
    parser.add_argument("--responses", type=int, default=150)
    given = parser.parse_args()
    due, deadline = given.clients * given.responses, time.monotonic() + _GIVE_UP_AFTER_SECONDS
    with tempfile.TemporaryDirectory() as folder:
        root = make_project(Path(folder), "", bank=make_items(np.random.default_rng(0), due // 3))
        study, here = root / "studies" / "main.sqlite", ("--project", root)
        timed(TCMQA, "study", "create", "--items", due // 3, "--block-size", given.responses, *here)
        people = json.loads(timed(TCMQA, "study", "invite", "--count", given.clients, "--json", *here)[1])
        server, port = start_server("study", "serve", "--port", 0, *here)
        try:
            with ThreadPoolExecutor(given.clients + 1) as pool:
                working = [pool.submit(practise, port, person, deadline) for person in people]
                reading = pool.submit(timed, TCMQA, "run", *here)
                while response_count(study) < due / 2 and time.monotonic() < deadline:
                    time.sleep(0.2)
                server.kill()
                server.wait()
                server, _ = start_server("study", "serve", "--port", port, *here)
                done = [client.result() for client in working]
                reading.result()
        finally:
            server.kill()
        stored = Counter((row["practitioner"], row["item"]) for row in response_rows(study))
        with tcmqa.run(root).release as release:
            published = len(release.table("responses"))
    acknowledged = {response for responses, _ in done for response in responses}
    lost, doubled = len(acknowledged - set(stored)), sum(count > 1 for count in stored.values())
    cuts = statistics.quantiles([seconds for _, latencies in done for seconds in latencies], n=100)
    print(
        f"{len(acknowledged)} acknowledged, {stored.total()} stored, "
        f"{published} published; {lost} lost, {doubled} doubled"
    )
    print(
        f"from submission to the next item: median {cuts[49] * 1000:.0f} ms, "
        f"95% {cuts[94] * 1000:.0f} ms, 99% {cuts[98] * 1000:.0f} ms"
    )
    sys.exit(bool(lost or doubled or not due == len(acknowledged) == published))


if __name__ == "__main__":
    main()
