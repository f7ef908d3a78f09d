"""The size of a site at the paper's size, with every item printed in a PDF, and what a browser loads for each view."""

import argparse
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import unquote, urlencode, urlparse

from playwright.sync_api import Browser, sync_playwright

import synthetic
import tcmqa
from harness import TCMQA, timed

ITEMS_A_PAPER = 150
MB = 1e6


def make_project(root: Path, count: int) -> None:
    """The banks stay, since the simulated replies go by their ids. So each item is printed twice."""
    items = synthetic.make_project(root, count)
    (root / "sources" / "a_paper.pdf").unlink()
    for number, start in enumerate(range(0, count, ITEMS_A_PAPER)):
        synthetic.write_pdf(root / "sources" / f"a_paper_{number:03}.pdf", items[start : start + ITEMS_A_PAPER])


@contextmanager
def project_folder(keep: Path | None, count: int = synthetic.PAPER_ITEMS) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        root = keep or Path(folder)
        if not (root / "tcmqa.toml").exists():
            make_project(root, count)
        yield root


def views(root: Path) -> dict[str, str]:
    with tcmqa.open_release(root) as release:
        first, second = release.leaderboard()["model"][:2]
        widest = release.query("SELECT basis, arg_max(metric_id, n) AS id FROM numbers GROUP BY basis ORDER BY basis")
        rare = release.query("SELECT metric_id FROM metrics WHERE metric = 'unreadable' AND slice = 'all' ORDER BY ALL")
        margin = release.query("SELECT metric_id FROM metrics WHERE metric = 'margin_gap' ORDER BY ALL")
        item = release.query("SELECT item_id, question FROM items ORDER BY length(question) DESC, item_id").iloc[0]
    return {
        **{f"a number from {row.basis}": f"/metric/{row.id}" for row in widest.itertuples()},
        "a few rows among all": f"/metric/{rare['metric_id'][0]}",
        "a number of margins": f"/metric/{margin['metric_id'][0]}",
        "an item and its page": f"/item/{item['item_id']}",
        "all items": "/items",
        "a search for a word": f"/items?{urlencode({'q': '风湿', 'right': first, 'wrong': second})}",
        "a search for a question": f"/items?{urlencode({'q': item['question']})}",
        "two models": f"/compare?{urlencode({'first': first, 'second': second})}",
    }


def loaded_bytes(browser: Browser, url: str) -> int:
    """With nothing cached and nothing compressed."""
    page, asked = browser.new_page(locale="zh-CN"), set()
    page.on("request", lambda request: asked.add(Path(unquote(urlparse(request.url).path))))
    page.goto(url)
    page.wait_for_selector("html[lang=zh-Hans] h1")
    page.wait_for_function("[...document.querySelectorAll('.paper img')].every(image => image.complete)")
    page.wait_for_timeout(1000)  # for figures that the browser loads ahead of scrolling
    if page.locator(".problem, .disagrees").count():
        raise SystemExit(f"{url}: {page.inner_text('main')[:300]}")
    page.close()
    return sum(file.stat().st_size for file in asked if file.is_file())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=synthetic.PAPER_ITEMS)
    parser.add_argument("--keep", type=Path, help="a folder for the project, which is used again if it is there")
    given = parser.parse_args()
    with project_folder(given.keep, given.items) as root, sync_playwright() as playwright:
        running, writing = (timed(TCMQA, command, "--project", root)[0] for command in ("run", "site"))
        site = root / "results" / "site"
        sizes = [file.stat().st_size for file in site.rglob("*") if file.is_file()]
        print(f"{len(sizes):,} files, {sum(sizes) / MB:,.0f} MB; written in {writing / running:.1f} times the run")
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        print(f"{'the first screen':<28} {loaded_bytes(browser, (site / 'index.html').as_uri()) / MB:.2f} MB")
        for name, view in views(root).items():
            print(f"{name:<28} {loaded_bytes(browser, (site / 'view.html').as_uri() + '#' + view) / MB:.2f} MB")


if __name__ == "__main__":
    main()
