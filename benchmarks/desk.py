"""From a key at the review desk to the next item with its page, in Chromium, on a project of the paper's size."""

import argparse
import shutil
import statistics
import time
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

from harness import TCMQA, start_server, timed
from site_size import project_folder

_HAS_ARRIVED = """(last) => document.querySelector(".desk[aria-busy=false] [data-entry]")?.dataset.entry !== last
    && document.querySelector(".desk[aria-busy=false]") && document.querySelector(".frame")?.style.aspectRatio"""


def decide(page: Page, count: int, seconds_to_read: float) -> list[float]:
    waits = []
    for at in range(count):
        page.wait_for_timeout(1000 * seconds_to_read)
        last, started = page.get_attribute("[data-entry]", "data-entry"), time.perf_counter()
        page.keyboard.press("kx"[at % 2])
        page.wait_for_function(_HAS_ARRIVED, arg=last)
        waits.append(time.perf_counter() - started)
    return waits


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep", type=Path, help="a folder for the project, which is used again if it is there")
    given = parser.parse_args()
    with project_folder(given.keep) as root, sync_playwright() as playwright:
        timed(TCMQA, "run", "--project", root)
        server, port = start_server("view", "--port", 0, "--project", root)
        try:
            page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
            started = time.perf_counter()
            page.goto(f"http://127.0.0.1:{port}/review?reason=suspect+key")
            page.wait_for_function(_HAS_ARRIVED, arg="", timeout=300_000)
            print(f"the first item: {time.perf_counter() - started:.1f} s; {page.text_content('.counter')}")
            for name, seconds_to_read in (("after 2 s of reading", 2), ("without a pause", 0)):
                waits = decide(page, 30, seconds_to_read)
                print(f"the next, {name}: median {statistics.median(waits):.2f} s, slowest {max(waits):.2f} s")
        finally:
            server.kill()
            (root / "decisions.toml").unlink(missing_ok=True)


if __name__ == "__main__":
    main()
