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


def test_from_a_leaderboard_cell_to_the_highlighted_page(simulated, viewer, browser):
    results, page = Results(simulated), browser.new_page()
    requested, failures = [], []
    page.on("request", lambda request: requested.append(request.url))
    page.on("pageerror", lambda error: failures.append(error))
    page.goto(viewer)
    best, second = (row["model"] for row in results.rows("FROM leaderboard")[:2])
    assert page.locator("section").count() >= 15
    page.click("#leaderboard-table tbody tr:first-child td:nth-child(3) a")
    assert best in page.text_content(".lead")
    printed = results.value(
        "SELECT min(item_id) FROM item_sources JOIN items USING (item_id) WHERE len(boxes) > 0 AND scored"
    )
    page.click(f"a[href='/item/{printed}']")
    with urlopen(viewer + page.get_attribute("img.sheet", "src")) as picture:
        pixels = np.array(Image.open(io.BytesIO(picture.read())).convert("RGB")).astype(int)
    box = results.value("SELECT boxes[1] FROM item_sources WHERE item_id = ? AND len(boxes) > 0", printed)
    zoom = len(pixels) / 842
    red, _, blue = np.median(
        pixels[int(box["y0"] * zoom) : int(box["y1"] * zoom), int(box["x0"] * zoom) : int(box["x1"] * zoom)],
        axis=(0, 1),
    )
    assert red > 200 > 150 > blue
    page.goto(f"{viewer}/items?right={best}&wrong={second}")
    listed = page.text_content(".pager span")
    page.goto(f"{viewer}/compare?first={best}&second={second}&only=first")
    assert page.text_content(".pager span") == listed != "0 rows"
    assert all(url.startswith(viewer) for url in requested)

    page.goto((simulated / "results" / "report" / "index.html").as_uri())
    for _ in range(2):
        page.click("#leaderboard-table th:nth-child(3) button")
    assert page.text_content("#leaderboard-table tbody tr:nth-child(4) td:nth-child(2)") == best
    page.click("#leaderboard-table a.n")
    assert page.text_content("#trace-command").startswith("tcmqa trace m")
    page.set_viewport_size({"width": 390, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    assert failures == []

    for row in results.rows("SELECT min(metric_id) AS id FROM numbers GROUP BY basis, measure"):
        with urlopen(f"{viewer}/metric/{row['id']}") as response:
            assert b"<tbody>" in response.read()
    for refused in (
        f"{viewer}/%2e%2e/%2e%2e/tcmqa.toml",
        f"{viewer}/item/none",
        Request(viewer, headers={"Host": "other.example"}),
    ):
        with pytest.raises(HTTPError):
            urlopen(refused)


def test_a_bank_item_shows_its_row_as_text(root):
    rows = [f"{item['question']},心,肝,脾,肺,肾,B,{SCRIPT}{at}" for at, item in enumerate(items(3))]
    (root / "sources" / "bank.csv").write_text("\n".join(["题面,A,B,C,D,E,答案,备注", *rows]), encoding="gb18030")
    configure(root, '[sources."*.csv"]\ncolumns = { question = "题面" }')
    item = publish(root).value("SELECT item_id FROM item_sources WHERE line = 3")
    server, port = start_server("view", "--port", 0, "--project", root)
    try:
        with urlopen(f"http://127.0.0.1:{port}/item/{item}") as response:
            page = response.read().decode()
    finally:
        server.kill()
        server.wait()
    assert "备注" in page
    assert "&lt;/script&gt;1" in page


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
