"""The desk in Chromium, and who may write through it."""

import json
import re

import pytest
from fastapi.testclient import TestClient

import synthetic
from harness import start_server
from support import bank, command, items, publish, recorded
from tcmqa.release.diff import compare
from tcmqa.release.lineage import trace
from tcmqa.release.named_releases import keep_release
from tcmqa.web.viewer import create_viewer

HELD = [item | {"question": f"如图所示，{item['question']}", "answer": "A"} for item in items(9)]
UNANSWERED = {"id": "liver", "question": "主藏血的脏是", "options": ["心", "肝", "脾", "肺", "肾"], "answer": ""}


@pytest.fixture
def doubted(root):
    synthetic.write_pdf(root / "sources" / "a_paper.pdf", [*HELD[:5], *items(3, seed=1)])
    bank(root, [UNANSWERED], "b_bank.jsonl")
    bank(root, HELD[5:], "c_bank.jsonl")
    asked = [*HELD, *items(3, seed=1), UNANSWERED]
    recorded(root, "m", [{"question": item["question"], "options": item["options"], "output": "C"} for item in asked])
    return publish(root)


class Keyboard:
    def __init__(self, page):
        self.page = page

    def press(self, *keys):
        """The entry that is then shown."""
        for key in keys:
            self.page.wait_for_selector(".desk[aria-busy=false]")
            self.page.keyboard.press(key)
        self.page.wait_for_selector(".desk[aria-busy=false]")
        return self.page.get_attribute("[data-entry]", "data-entry")


def test_the_queue_is_cleared_by_keyboard_and_the_next_release_shows_just_that(root, doubted, browser):
    server, port = start_server("view", "--port", 0, "--project", root)
    try:
        page, failures = browser.new_page(), []
        page.on("pageerror", lambda error: failures.append(error))
        page.goto(f"http://127.0.0.1:{port}/review")
        keyboard = Keyboard(page)
        kept = keyboard.press()
        page.wait_for_function("() => document.querySelector('.paper img')?.naturalWidth > 0")
        assert "it needs a picture" in page.text_content(".concerns")
        assert "models: 1" in page.text_content(".options li:nth-child(3)")
        rekeyed = keyboard.press("k")
        assert keyboard.press("x", "u") == rekeyed
        either = keyboard.press("c")
        excluded = keyboard.press("o", "a", "c", "Enter")
        reworded = keyboard.press("6", "x")
        keyboard.press("t", "Control+a")
        page.keyboard.type("kx 改后的题干")
        keyboard.press("Control+Enter", "z", "w")
        page.wait_for_selector(".bulk :text('It covers 4.')")
        page.keyboard.press("ArrowDown")
        page.wait_for_selector(".bulk button.main:enabled")
        assert page.locator(".bulk .records li").count() == 4
        keyboard.press("Enter")
        page.wait_for_selector("text=Nothing is left here")
        rejection = keyboard.press("q")
        keyboard.press("t", "Tab", "Tab", "End")
        page.keyboard.type("脏")
        keyboard.press(*["Tab"] * 5)
        page.keyboard.type("b")
        assert keyboard.press("Enter") == ""
        assert failures == []
    finally:
        server.kill()
        server.wait()

    after = publish(root)
    changed = {cause.what: cause.items for cause in compare(doubted, after).causes if cause.items}
    repaired = after.rows("FROM items WHERE repaired")[0]
    renamed = after.value("SELECT item_id FROM aliases WHERE alias_id = ?", reworded)
    in_the_file = "SELECT item_id FROM item_sources JOIN documents USING (document_id) WHERE path = 'c_bank.jsonl'"
    assert changed == {
        "4 items restored": sorted([kept, rekeyed, either, renamed]),
        "2 items with a corrected key": sorted([rekeyed, either]),
        "1 item with corrected or merged text": [renamed],
        "5 items excluded": sorted([excluded, *(row["item_id"] for row in after.rows(in_the_file))]),
        "1 item repaired": [repaired["item_id"]],
    }
    assert (repaired["options"][1], repaired["answer"]) == ("肝脏", "B")
    assert trace(after, renamed)["item"]["question"] == "kx 改后的题干"
    assert [(d["action"], d["defect"]) for d in trace(after, rekeyed)["decisions"]] == [("correct", "wrong_key")]
    defects = after.rows("SELECT slice, value FROM numbers WHERE metric = 'defects' ORDER BY slice")
    assert [(row["slice"][7:], row["value"]) for row in defects] == [
        (kind, 1) for kind in ("misread", "needs_picture", "several_right", "wrong_key")
    ]
    told = command("trace", repaired["item_id"], "--project", root).stdout
    assert all(words in told for words in ("repaired by the maintainer", f"repair of {rejection}", "b_bank.jsonl"))


def test_only_the_viewers_own_page_can_write(root, doubted):
    def client_of(name):
        client = TestClient(create_viewer(root, name), base_url="http://localhost")
        start = json.loads(re.search(r'id="start">(.*?)</script>', client.get("/review").text)[1])
        return client, start["token"]

    client, token = client_of("latest")
    ruling = {"entry": client.get("/review/queue").json()["entries"][0], "action": "exclude"}
    own = {"x-tcmqa-token": token}
    for headers in (
        {},
        {"x-tcmqa-token": "guess"},
        own | {"origin": "http://other.example"},
        own | {"host": "other.example"},
    ):
        assert client.post("/review/decide", json=ruling, headers=headers).status_code in (400, 403)
    assert client.get("/data/release.js").headers["cross-origin-resource-policy"] == "same-origin"
    keep_release(doubted, "v1", lambda *_: None)
    named, no_token = client_of("v1")
    assert (no_token, named.post("/review/decide", json=ruling, headers=own).status_code) == (None, 403)
    assert not (root / "decisions.toml").exists()
    assert client.post("/review/decide", json=ruling, headers=own | {"origin": "http://localhost"}).status_code == 200
