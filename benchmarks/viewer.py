"""How long the viewer's pages take on a project of the paper's size. Each is asked for once, with nothing warmed up."""

import argparse
import tempfile
import time
from pathlib import Path
from urllib.parse import urlencode
from urllib.request import urlopen

import synthetic
import tcmqa
from harness import TCMQA, start_server, timed


def addresses(root: Path) -> dict[str, str]:
    with tcmqa.open_release(root) as release:
        first, second = release.leaderboard()["model"][:2]
        widest = release.query(
            "SELECT basis, arg_max(metric_id, n) AS metric_id FROM numbers GROUP BY basis ORDER BY basis"
        )
        item = release.query("SELECT item_id FROM item_sources WHERE len(boxes) > 0 AND merged IS NULL LIMIT 1")[
            "item_id"
        ][0]
        row = release.query("SELECT arg_max(item_id, line) AS id FROM item_sources WHERE merged IS NULL")["id"][0]
    filters = {"q": "风", "domain": "其他", "right": first, "wrong": second}
    return {
        "report": "/",
        **{f"a number from {row.basis}": f"/metric/{row.metric_id}" for row in widest.itertuples()},
        "an item": f"/item/{item}",
        "its page's picture": f"/item/{item}/1/1.png",
        "a bank's last row": f"/item/{row}",
        "all items, page 500": "/items?page=500",
        "a search with filters": f"/items?{urlencode(filters)}",
        "two models": f"/compare?{urlencode({'first': first, 'second': second})}",
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--project", type=Path, help="one that `scale.py --keep` left")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        root = given.project or Path(folder)
        if not given.project:
            synthetic.make_project(root, synthetic.PAPER_ITEMS)
            timed(TCMQA, "run", "--project", root)
        wanted, seconds = addresses(root), {}
        server, port = start_server("view", "--port", 0, "--project", root)
        try:
            for name, address in wanted.items():
                started = time.perf_counter()
                with urlopen(f"http://127.0.0.1:{port}{address}") as response:
                    response.read()
                seconds[name] = time.perf_counter() - started
                print(f"{name:<28} {seconds[name]:.2f} s")
        finally:
            server.kill()
    print(f"slowest {max(seconds.values()):.2f} s")


if __name__ == "__main__":
    main()
