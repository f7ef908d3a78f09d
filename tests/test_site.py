"""The static site, moved away from its project and opened from disk in Chromium."""

import json
import shutil
from urllib.parse import quote

import pytest

import varied_project
from support import command
from tcmqa.release.results import Results
from tcmqa.web.site.folder import write_site


class Visitor:
    def __init__(self, browser, folder, locale="en-GB"):
        self.folder, self.page = folder, browser.new_page(locale=locale)
        self.requested, self.failures = [], []
        self.page.on("request", lambda request: self.requested.append(request.url))
        self.page.on("pageerror", lambda error: self.failures.append(error))

    def open(self, view):
        """The text of the view."""
        self.page.goto("about:blank")
        self.page.goto(f"{(self.folder / 'view.html').as_uri()}#{view}")
        self.page.wait_for_selector("main[aria-busy=false]")
        return self.page.text_content("main")

    def texts(self, selector):
        return [" ".join(text.split()) for text in self.page.locator(selector).all_text_contents()]

    def found(self, query):
        self.open(f"/items?q={quote(query)}")
        return self.texts(".question-cell a")


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    root = tmp_path_factory.mktemp("varied")
    results = varied_project.make(root / "project")
    write_site(results, root / "project" / "results" / "site")
    return results, (root / "project" / "results" / "site").rename(root / "某处 #1")


@pytest.fixture
def visitor(browser, published):
    visitor = Visitor(browser, published[1])
    yield visitor
    visitor.page.close()
    assert visitor.failures == []
    assert all(url.startswith(visitor.folder.as_uri()) for url in visitor.requested)


def number_id(results, model, metric, slice_="all", task="exam"):
    query = "SELECT metric_id FROM numbers WHERE model IS NOT DISTINCT FROM ? AND (metric, slice, task) = (?, ?, ?)"
    return results.value(query, model, metric, slice_, task)


def test_from_a_leaderboard_cell_to_the_highlighted_page(visitor):
    page = visitor.page
    page.goto((visitor.folder / "index.html").as_uri())
    page.click("#leaderboard-table tbody tr:first-child td:nth-child(3) a")  # the mean of tasks
    page.wait_for_selector(".check.agrees")
    page.click("tr:has-text('exam') a.n")
    page.wait_for_selector(".question-cell a")
    assert "It agrees" in page.text_content(".check")
    page.locator(".question-cell a").first.focus()
    page.keyboard.press("Enter")
    page.wait_for_function("() => document.querySelector('.frame')?.style.aspectRatio")
    assert page.text_content("p.question") == varied_project.GENERATED[0]["question"]
    assert "a_paper.pdf, page 1" in page.text_content("aside")
    frame = page.locator(".frame").bounding_box()
    assert page.locator(".paper mark.option").count() == 5
    for mark in page.locator(".paper mark").all():
        box = mark.bounding_box()
        assert frame["x"] <= box["x"] <= box["x"] + box["width"] <= frame["x"] + frame["width"]
        assert frame["y"] <= box["y"] <= box["y"] + box["height"] <= frame["y"] + frame["height"]
    page.go_back()
    page.wait_for_selector(".check.agrees")


def test_a_changed_row_makes_the_recomputation_disagree(browser, published, tmp_path):
    results, site = published
    visitor = Visitor(browser, shutil.copytree(site, tmp_path / "site"))
    view = f"/metric/{number_id(results, 'terse', 'accuracy')}"
    assert "It agrees" in visitor.open(view)
    entrant = visitor.page.evaluate("entrantOf('terse', 'tcmqa')")
    file = visitor.folder / "data" / "measures" / f"{entrant}-accuracy.js"
    start, rows = file.read_text().split("[")
    file.write_text(f"{start}[{rows.replace('0', '1', 1)}")
    assert "It does not agree" in visitor.open(view)
    file.write_text(file.read_text().replace(start.split('"')[3], "another"))
    assert "have changed" in visitor.open(view)
    file.unlink()
    assert "could not be loaded" in visitor.open(view)


ALL_NUMBERS = """async (ids) => {
    const own = (await load("ids")).own, found = {};
    for (const id of ids) {
        const number = await numberWithId(id), rows = await rowsOf(number);
        const again = recomputed(number, rows, new Map(release.definitions).get(number.metric).arithmetic);
        found[id] = [agrees(number, rows, again), Boolean(again), rows.map((row) => [own[row.item] ?? "", row.value])];
    }
    return JSON.stringify(found);
}"""


def check_every_number(visitor, results):
    expected = {}
    for row in results.rows("FROM metric_rows"):
        expected.setdefault(row["metric_id"], []).append([row["item_id"] or "", row["value"]])
    visitor.open("/items")
    found = json.loads(visitor.page.evaluate(ALL_NUMBERS, list(expected)))
    assert len(found) == results.value("SELECT count(*) FROM numbers")
    assert [
        name for name, (agrees, _, rows) in found.items() if not agrees or sorted(rows) != sorted(expected[name])
    ] == []
    assert sum(is_recomputed for _, is_recomputed, _ in found.values()) > 0.9 * len(found)
    for row in results.rows(
        "SELECT min(metric_id) AS id FROM numbers GROUP BY basis, other_measure, other_model IS NULL"
    ):
        visitor.page.evaluate("id => location.hash = `/metric/${id}`", row["id"])
        visitor.page.wait_for_selector(f".signature:has-text('{row['id']}')")


def test_every_number_has_the_rows_of_the_release_and_agrees(visitor, published):
    check_every_number(visitor, published[0])


def test_so_has_every_number_of_first_tokens_raters_and_the_audit(browser, simulated):
    results = Results(simulated)
    write_site(results, simulated / "site")
    check_every_number(Visitor(browser, simulated / "site"), results)


def test_search_minds_neither_script_width_nor_spaces(visitor, published):
    herb = [varied_project.ASTRAGALUS["question"]]
    for query in ("黄芪的", "黃芪的", " 黄 芪　的主要", "⻩芪的", "補氣升陽", "下列黄芪", "herb-1", "ＨＥＲＢ－２"):
        assert visitor.found(query) == herb, query
    former = published[0].rows(
        "SELECT alias_id, question FROM aliases JOIN items USING (item_id) WHERE alias_id != item_id"
    )
    assert former
    for alias in former:
        assert visitor.found(alias["alias_id"]) == visitor.found(alias["alias_id"][:8]) == [alias["question"]]
    assert len(visitor.found(varied_project.GENERATED[5]["question"])) == 1
    assert visitor.found("功效是补气") == visitor.found("芪黄的") == visitor.found("？") == []


def test_a_count_opens_on_what_it_counts(visitor, published):
    results = published[0]
    visitor.open(f"/metric/{number_id(results, 'wordy', 'unreadable')}")
    assert visitor.texts("td.answer:nth-child(3)") == ["none ✗"]
    only = results.rows("FROM metrics WHERE model = 'terse' AND metric = 'practitioners_only'")[0]
    visitor.open(f"/metric/{only['metric_id']}")
    assert 0 < len(visitor.texts(".question-cell a")) == only["value"] < only["n"]
    shown = visitor.open(f"/metric/{number_id(results, None, 'funnel', 'rejected', 'all')}")
    assert all(text in shown for text in ("bank.jsonl, line 17", "it has 3 options, not 5", "这道题只印了三个选项"))
    visitor.page.click(".records a")
    assert visitor.page.text_content(".lines mark") == varied_project.BLUNDER["question"]


def test_lists_show_the_answer_that_was_scored(visitor):
    item = varied_project.GENERATED[2]
    visitor.open("/items?q=q2&right=wordy")
    assert visitor.texts("td.answer") == [item["answer"], f"{item['answer']} ✓"]
    visitor.open("/items?q=q2&right=turned")
    assert visitor.texts("td.answer")[1] == f"{' '.join(item['answer'] * 5)} ✓"
    visitor.open("/compare?first=terse&second=practitioners&only=second")
    assert all(len(cell) == len("A A A ✓") for cell in visitor.texts("td.answer:nth-child(4)"))
    assert "先排除干扰项 <b>再</b> 作答" in visitor.open("/item/q2")
    assert [heading[-1] for heading in visitor.texts(".attempt:has-text('turned') h3")] == ["✓"] * 5
    visitor.open("/item/q0")  # where it always says A
    assert sorted(heading[-1] for heading in visitor.texts(".attempt:has-text('turned') h3")) == ["✓"] + ["✗"] * 4


@pytest.mark.parametrize(
    ("item", "rows"),
    [
        ("rx-1", ["人参 90 g|人参 9 g|dose ×10", "白术 90 g|白术 9 g|dose ×10", "甘草 60 g|甘草 6 g|dose ×10"]),
        ("cloze-1", ["邪不干|邪不干|matched", "|可|missed", "能||extra"]),
        ("label-1", ["肾阳虚证|肾阳虚证|matched", "|脾气虚证|missed", "痰湿内阻||extra"]),
        ("entity-1", ["症状: 头痛|症状: 头痛|matched", "|方剂: 桂枝汤|missed", "症状: 发热||extra"]),
        ("multi-1", ["B|B|matched", "|A E|missed"]),
    ],
)
def test_every_format_shows_what_matched(visitor, item, rows):
    visitor.open(f"/item/{item}")
    assert "|".join(visitor.texts(".attempt:has-text('terse') td")) == "|".join(rows)
    assert "Recall" in visitor.texts(".attempt:has-text('terse') dt")
    assert "✓" not in visitor.texts(".attempt:has-text('terse') .outcome")[0]


def test_copies_say_what_differs(visitor):
    assert "its key E is the item’s A" in visitor.open("/item/herb-1")
    assert visitor.texts(".difference del") == ["下列"]
    assert "Key: printed as B, corrected to A. Reason: 原卷印错" in visitor.open("/item/pulse-1")
    assert visitor.texts(".difference :is(del, ins)") == ["沈", "里"]
    assert "A in copies.jsonl · B in bank.jsonl" in visitor.open("/items?status=conflict")


@pytest.mark.parametrize(
    ("view", "message"),
    [
        ("/compare?first=nobody", "“nobody” is no scored model"),
        ("/items?page=9", "no page 9 of this list"),
        ("/items?page=x", "no page x of this list"),
        ("/item/none", "“none” is no item"),
        ("/metric/constructor", "is no number"),
        ("/rejection/2", "no rejection 2"),
        ("/elsewhere", "no such page"),
    ],
)
def test_a_wrong_address_gets_a_plain_message(visitor, view, message):
    assert message in visitor.open(view)


@pytest.mark.parametrize(("locale", "reason"), [("zh-CN", "有 3 个选项"), ("zh-HK", "有 3 個選項")])
def test_it_follows_the_browsers_language_until_another_is_chosen(browser, published, locale, reason):
    visitor = Visitor(browser, published[1], locale)
    assert reason in visitor.open("/rejections")
    visitor.page.click("[data-language=en]")
    visitor.page.wait_for_selector("text=it has 3 options, not 5")
    visitor.page.click(".brand")
    assert "Leaderboard" in visitor.page.text_content("#leaderboard h2")


@pytest.mark.slow
def test_the_command_names_the_release_and_replaces_only_a_site(published, tmp_path):
    project = published[0].root
    (tmp_path / "thesis.docx").touch()
    refused = command("site", tmp_path, "--project", project)
    assert (refused.returncode, "thesis.docx" in refused.stderr) == (2, True)
    assert command("release", "spring", "--project", project).returncode == 0
    site = shutil.copytree(published[1], tmp_path / "site")
    assert command("site", site, "--project", project, "--release", "spring").returncode == 0
    assert '<span class="release">spring</span>' in (site / "index.html").read_text("utf-8")
