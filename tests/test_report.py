import csv
import io
import re
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import numpy as np
import pytest
from PIL import Image

from harness import start_server
from support import bank, configure, items, publish, recorded
from tcmqa.release.results import Results
from tcmqa.web.report.report_pages import publish_report

SCRIPT = "<script>alert(1)</script>"


@pytest.fixture
def viewer(simulated):
    server, port = start_server("view", "--port", 0, "--project", simulated)
    yield f"http://127.0.0.1:{port}"
    server.kill()
    server.wait()


def test_the_viewers_routes(simulated, viewer, browser):
    results, page = Results(simulated), browser.new_page()
    requested, failures = [], []
    page.on("request", lambda request: requested.append(request.url))
    page.on("pageerror", lambda error: failures.append(error))
    page.goto(viewer)
    best, second = (row["model"] for row in results.rows("FROM leaderboard")[:2])
    page.click("#leaderboard-table tbody tr:first-child td:nth-child(3) a")
    page.wait_for_selector(".check.agrees")
    assert best in page.text_content(".lead")
    page.click(".question-cell a")
    page.wait_for_function("() => document.querySelector('.paper img')?.naturalWidth > 0")
    printed = page.url.rpartition("/")[2]
    with urlopen(f"{viewer}/item/{printed}/1/1.png") as picture:
        pixels = np.array(Image.open(io.BytesIO(picture.read())).convert("RGB")).astype(int)
    box = results.value("SELECT boxes[1] FROM item_sources WHERE item_id = ? AND len(boxes) > 0", printed)
    x0, y0, x1, y1 = (int(box[edge] * len(pixels) / 842) for edge in ("x0", "y0", "x1", "y1"))
    red, _, blue = np.median(pixels[y0:y1, x0:x1], axis=(0, 1))
    assert red > 200 > 150 > blue
    page.goto(f"{viewer}/items?right={best}&wrong={second}")
    listed = page.text_content(".pager span")
    page.goto(f"{viewer}/compare?first={best}&second={second}&only=first")
    assert page.text_content(".pager span") == listed != "Rows: 0"
    page.click("[data-language=zh-Hans]")
    page.wait_for_selector("text=两个模型的分歧")
    assert f"second={second}" in page.url
    assert all(url.startswith(viewer) for url in requested)
    assert failures == []

    refusals = {
        "/%2e%2e/%2e%2e/tcmqa.toml": "no such page",
        "/item/none": "is no item id",
        "/metric/none?lang=zh-Hans": "本版本没有编号为",
        "/compare?first=nobody": "is no scored model",
        "/items?page=0": "count from 1",
    }
    for address, message in refusals.items():
        with pytest.raises(HTTPError) as refused:
            urlopen(viewer + address)
        assert message in refused.value.read().decode()
    with pytest.raises(HTTPError):
        urlopen(Request(viewer, headers={"Host": "other.example"}))


def test_the_quick_report_on_a_phone(simulated, browser):
    folder, page = publish_report(simulated, "latest"), browser.new_page(viewport={"width": 390, "height": 800})
    page.goto((folder / "index.html").as_uri())
    best = Results(simulated).value("SELECT model FROM leaderboard")
    for _ in range(2):
        page.click("#leaderboard-table th:nth-child(3) button")
    assert page.text_content("#leaderboard-table tbody tr:nth-child(4) td:nth-child(2)") == best
    page.evaluate("document.querySelector('#leaderboard .scroll').scrollLeft = 1000")
    assert page.locator("#leaderboard-table td.name").first.bounding_box()["x"] >= 0
    page.click("#leaderboard-table a.n")
    assert page.text_content("#trace-command").startswith("tcmqa trace m")
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    page.evaluate("for (const image of document.images) image.loading = 'eager'")
    page.wait_for_function("[...document.images].every(image => image.naturalWidth > 0)")
    assert page.evaluate("[...document.images].every(image => image.width >= image.naturalWidth)")

    # The practitioners answered other items than the first figure is about.
    first, subset = (
        (folder / "figures" / name).read_text("utf-8") for name in ("leaderboard.svg", "against_practitioners.svg")
    )
    assert "Practitioners" not in first
    assert "Practitioners" in subset
    with (folder / "tables" / "leaderboard.csv").open(encoding="utf-8-sig") as file:
        row = next(csv.DictReader(file))
    published = Results(simulated).rows("FROM leaderboard")[0]
    assert [float(row[name]) for name in ("Accuracy", "ci_low", "ci_high")] == [
        published[name] for name in ("value", "ci_low", "ci_high")
    ]


def test_empty_parts_say_how_to_fill_them_and_text_stays_text(root):
    listed = bank(root, [item | {"subject": SCRIPT} for item in items(5)])
    configure(root, f'[report]\ntitle = "{SCRIPT}"')
    recorded(
        root,
        "m",
        [{"id": item["id"], "output": "A"} for item in listed],
        'name = "Qwen/Qwen2.5-7B-Instruct"\nfamily = "$\\\\x$ 通义"',
    )
    publish(root)
    folder = publish_report(root, "latest")
    html = (folder / "index.html").read_text(encoding="utf-8")
    assert SCRIPT not in html
    assert all(words in html for words in ("tcmqa study create", "71.59", "another corpus"))
    assert not re.search(r'(?:src|href)="(?:https?:)?//', html)
    assert {path.suffix for path in folder.glob("figures/leaderboard.*")} == {".svg", ".png"}
