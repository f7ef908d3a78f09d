"""How long the viewer's pages take in Chromium, on a project of the paper's size. Each is opened once."""

import argparse
import shutil
import tempfile
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

import synthetic
from harness import TCMQA, start_server, timed
from site_size import views


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--project", type=Path, help="one that `scale.py --keep` left")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        root = given.project or Path(folder)
        if not given.project:
            synthetic.make_project(root, synthetic.PAPER_ITEMS)
            timed(TCMQA, "run", "--project", root)
        wanted, seconds = {"the report": "/"} | views(root), {}
        server, port = start_server("view", "--port", 0, "--project", root)
        try:
            with sync_playwright() as playwright:
                page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
                for name, address in wanted.items():
                    started = time.perf_counter()
                    page.goto(f"http://127.0.0.1:{port}{address}")
                    page.wait_for_selector("h1")
                    seconds[name] = time.perf_counter() - started
                    print(f"{name:<28} {seconds[name]:.2f} s")
        finally:
            server.kill()
    print(f"slowest {max(seconds.values()):.2f} s")


if __name__ == "__main__":
    main()
