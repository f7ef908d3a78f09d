"""The form as a practitioner meets it, in Chromium. One server and one browser serve all tests."""

import itertools
import shutil
import sqlite3
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

import pytest
from playwright.sync_api import BrowserContext, Page, expect, sync_playwright

from harness import start_server
from study_client import Client
from study_support import make_study, work
from support import items
from tcmqa.core.language import LANGUAGES
from tcmqa.core.project import Project
from tcmqa.study import people
from tcmqa.study.database import response_rows
from tcmqa.study.phrases import words
from text_study_support import text_bank

ENGLISH = words("en")
SUBMIT, PAUSE, CONTINUE = "button[value=answer]", "button[value=pause]", "button.primary"
_NAMES = (f"Simulated {number}" for number in itertools.count(1))

# Words, and the app's own Chinese phrases, that lie on more than one line.
BROKEN_WORDS = r"""() => {
  const broken = [], texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  while (texts.nextNode()) {
    const node = texts.currentNode;
    const isItemText = node.parentElement.closest("[lang=zh]");
    for (const word of node.data.matchAll(isItemText ? /[A-Za-z]+/g : /\p{L}+/gu)) {
      const range = new Range();
      range.setStart(node, word.index);
      range.setEnd(node, word.index + word[0].length);
      if (new Set([...range.getClientRects()].map((box) => Math.round(box.top))).size > 1) broken.push(word[0]);
    }
  }
  return broken;
}"""
OVERFLOWING = """() => [document.documentElement, ...document.querySelectorAll("label, button, fieldset, .notice")]
  .filter((element) => element.scrollWidth > element.clientWidth + 1).map((element) => element.textContent)"""


@dataclass
class Served:
    root: Path
    study: Path
    port: int

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    def invite(self):
        return people.invite(Project(self.root), self.study, [next(_NAMES)], 0, None)[0]


@dataclass
class Phone:
    served: Served
    person: dict
    context: BrowserContext
    page: Page

    @property
    def link(self):
        return people.link(self.served.url, self.person["code"])

    def stored(self):
        rows = [row for row in response_rows(self.served.study) if row["practitioner"] == self.person["pseudonym"]]
        return [(row["answer"], row["domains"], row["difficulty"], row["flagged"], row["reason"]) for row in rows]


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    root = tmp_path_factory.mktemp("study")
    (root / "sources").mkdir()
    rows = [item | {"question": f"&lt;b&gt;{item['question']} Glycyrrhizae Radix et Rhizoma"} for item in items(4)]
    study = make_study(root, rows, raters=100)
    server, port = start_server("study", "serve", "--port", 0, "--project", root)
    yield Served(root, study, port)
    server.kill()
    server.wait()


@pytest.fixture(scope="module")
def chromium():
    if not (path := shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")):
        pytest.skip("Chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def phone(served, chromium):
    """A new practitioner at their first item."""
    with chromium.new_context(locale="en-GB", viewport={"width": 320, "height": 640}, has_touch=True) as context:
        errors = []
        context.on("weberror", lambda raised: errors.append(raised.error))
        context.set_default_timeout(10_000)
        context.clock.install(time=0)
        phone = Phone(served, served.invite(), context, context.new_page())
        phone.page.goto(phone.link)
        at_item(phone.page, 1)
        yield phone
    assert errors == []


def at_item(page, position):
    page.wait_for_selector(f"progress[value='{position - 1}'] ~ main #item")


def tap(page, selector):
    """After the moment in which a new screen ignores taps, without waiting for it."""
    page.wait_for_selector(selector)
    page.clock.fast_forward(1000)
    page.tap(selector)


def press(page, keys):
    for key in keys:
        page.keyboard.press(key)


def ticked(page):
    return page.eval_on_selector_all(":checked", "boxes => boxes.map((box) => box.dataset.key).join('')")


def type_report(page, text):
    tap(page, "summary")
    page.fill("#reason", text)


def reload(page):
    page.reload()


def pause_and_continue(page):
    tap(page, PAUSE)
    tap(page, "button[value=resume]")


def leave_and_go_back(page):
    page.goto(f"{page.url}static/study.css")
    page.go_back()


def switch_language(page):
    with page.expect_navigation():
        tap(page, "nav a[lang=zh-Hans]")


@pytest.mark.parametrize("interrupt", [reload, pause_and_continue, leave_and_go_back, switch_language])
def test_a_new_item_is_blank_and_its_own_draft_survives(phone, interrupt):
    page = phone.page
    press(page, ["b", "q", "4", "Enter"])
    at_item(page, 2)
    interrupt(page)
    at_item(page, 2)
    assert ticked(page) == ""

    press(page, "cz2")
    type_report(page, "</textarea><i>unclear")
    interrupt(page)
    at_item(page, 2)
    assert (ticked(page), page.input_value("#reason")) == ("CZ2", "</textarea><i>unclear")
    expect(page.locator("#reason")).to_be_visible()
    tap(page, SUBMIT)
    at_item(page, 3)
    assert phone.stored() == [
        ("B", ["中醫基礎理論"], 4, False, None),
        ("C", ["其他"], 2, True, "</textarea><i>unclear"),
    ]
    assert (ticked(page), page.input_value("#reason"), page.evaluate("localStorage.length")) == ("", "", 0)


def test_going_back_to_an_answered_item_gives_the_next_one_blank(phone):
    page = phone.page
    press(page, "bq4")
    switch_language(page)
    tap(page, SUBMIT)
    at_item(page, 2)
    page.go_back()
    at_item(page, 2)
    assert (ticked(page), len(phone.stored())) == ("", 1)


def test_the_next_person_at_the_device_gets_no_draft_and_sends_no_form_of_the_last(phone):
    press(phone.page, "bq4")
    other, tab = phone.served.invite(), phone.context.new_page()
    tab.goto(people.link(phone.served.url, other["code"]))
    at_item(tab, 1)
    assert ticked(tab) == ""
    tap(phone.page, SUBMIT)
    expect(phone.page.locator("main")).to_contain_text(ENGLISH["expired"])
    assert other["pseudonym"] not in {row["practitioner"] for row in response_rows(phone.served.study)}
    phone.page.goto(phone.link)
    at_item(phone.page, 1)
    assert ticked(phone.page) == "BQ4"


def test_the_link_opened_in_a_second_tab_leaves_the_first_one_working(phone):
    press(phone.page, "bq4")
    tab = phone.context.new_page()
    tab.goto(phone.link)
    at_item(tab, 1)
    assert (ticked(tab), tab.url) == ("BQ4", f"{phone.served.url}/")
    tap(phone.page, SUBMIT)
    at_item(phone.page, 2)
    tap(tab, SUBMIT)
    expect(tab.locator("main")).to_contain_text(ENGLISH["already"])
    assert (ticked(tab), phone.stored()) == ("", [("B", ["中醫基礎理論"], 4, False, None)])


def double_tap(page, selector):
    """The page's clock sets the gap, so that a busy machine cannot stretch it. Returns the place tapped."""
    button = page.wait_for_selector(selector)
    page.clock.run_for(1000)
    button.evaluate("button => button.scrollIntoView({ block: 'center' })")
    box = button.bounding_box()
    place = (box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    page.touchscreen.tap(*place)
    button.wait_for_element_state("hidden")
    page.clock.run_for(450)
    page.touchscreen.tap(*place)
    page.clock.run_for(1000)
    return place


def stop_the_clock(page):
    page.clock.pause_at(3600)


@pytest.mark.parametrize(("keys", "button"), [(["b", "q", "4"], SUBMIT), (["Escape"], "button[value=resume]")])
def test_the_second_tap_of_a_double_tap_ticks_nothing(phone, keys, button):
    page = phone.page
    stop_the_clock(page)
    press(page, keys)
    place = double_tap(page, button)
    assert (ticked(page), len(phone.stored())) == ("", button == SUBMIT)
    page.touchscreen.tap(*place)
    assert ticked(page), "a control does lie under the finger"


def test_the_second_press_of_enter_does_nothing(phone):
    page, sent = phone.page, []
    stop_the_clock(page)
    page.on("request", lambda request: sent.append(request.method))
    press(page, ["b", "q", "4", "Enter"])
    at_item(page, 2)
    press(page, ["Enter", "c"])
    assert (ticked(page), sent.count("POST")) == ("C", 1)


def test_the_main_button_never_drops_a_typed_report(phone):
    page = phone.page
    type_report(page, "no option is right")
    expect(page.locator(SUBMIT)).to_have_text(ENGLISH["submit_report"])
    tap(page, SUBMIT)
    at_item(page, 2)
    expect(page.locator(SUBMIT)).to_have_text(ENGLISH["submit"])

    press(page, "b")
    type_report(page, "a misprint")
    tap(page, SUBMIT)
    expect(page.locator("main")).to_contain_text(ENGLISH["lacks_domains"])
    assert (ticked(page), page.input_value("#reason")) == ("B", "a misprint")
    press(page, ["q", "4", "Enter"])
    at_item(page, 3)

    press(page, "cz1")
    type_report(page, " \n")
    tap(page, SUBMIT)
    at_item(page, 4)
    assert phone.stored() == [
        (None, [], None, True, "no option is right"),
        ("B", ["中醫基礎理論"], 4, True, "a misprint"),
        ("C", ["其他"], 1, False, None),
    ]


def test_a_fourth_domain_says_why_it_does_not_tick(phone):
    page, notice = phone.page, phone.page.get_by_text(ENGLISH["most_domains"])
    press(page, "qrs")
    expect(notice).to_be_hidden()
    tap(page, ".domains label >> nth=9")
    expect(notice).to_be_in_viewport(ratio=1)
    assert ticked(page) == "QRS"
    notice.tap()
    expect(notice).to_be_hidden()
    press(page, "z")
    expect(notice).to_be_visible()
    press(page, "qz")
    expect(notice).to_be_hidden()
    assert ticked(page) == "RSZ"


def tap_offline_then_online(phone, selector):
    phone.page.wait_for_selector(selector)
    phone.context.set_offline(True)
    tap(phone.page, selector)
    expect(phone.page.get_by_text(ENGLISH["offline"])).to_be_in_viewport(ratio=1)
    phone.context.set_offline(False)
    tap(phone.page, selector)


def test_every_button_waits_out_a_lost_connection(phone):
    page = phone.page
    press(page, "bq4")
    tap_offline_then_online(phone, PAUSE)
    tap_offline_then_online(phone, "button[value=resume]")
    at_item(page, 1)
    page.goto(f"{phone.served.url}/no/such/page")
    tap_offline_then_online(phone, CONTINUE)
    tap_offline_then_online(phone, SUBMIT)
    at_item(page, 2)
    assert phone.stored() == [("B", ["中醫基礎理論"], 4, False, None)]


def test_a_failing_proxy_or_database_leaves_the_form_on_screen(phone):
    page = phone.page
    press(page, "bq4")
    page.route("**/respond", lambda route: route.fulfill(status=429, json={"detail": "slow down"}), times=1)
    tap(page, SUBMIT)
    expect(page.get_by_text(ENGLISH["offline"])).to_be_visible()
    with closing(sqlite3.connect(phone.served.study, isolation_level=None)) as db:
        db.execute("CREATE TRIGGER broken BEFORE INSERT ON responses BEGIN SELECT raise(FAIL, 'no room'); END")
        try:
            tap(page, SUBMIT)
            expect(page.get_by_text(ENGLISH["failed"])).to_be_visible()
        finally:
            db.execute("DROP TRIGGER broken")
    assert (ticked(page), phone.stored()) == ("BQ4", [])
    tap(page, SUBMIT)
    at_item(page, 2)


FORM = "application/x-www-form-urlencoded"
A_FILE = '--x\r\nContent-Disposition: form-data; name="code"; filename="a"\r\n\r\nb\r\n--x--\r\n'


@pytest.mark.parametrize(
    ("method", "path", "kind", "body", "status"),
    [
        ("GET", "/nowhere", None, None, 404),
        ("GET", "/docs", None, None, 404),
        ("GET", "/static/none.js", None, None, 404),
        ("GET", "/static/%00", None, None, 404),
        ("GET", "/respond", None, None, 200),
        ("POST", "/", FORM, "a=b", 405),
        ("PUT", "/respond", FORM, "a=b", 405),
        ("POST", "/static/study.js", FORM, "a=b", 405),
        ("POST", "/signin", "multipart/form-data", "no boundary", 400),
        ("POST", "/signin", "multipart/form-data; boundary=x", "not a part", 400),
        ("POST", "/signin", "multipart/form-data; boundary=x", A_FILE, 400),
        ("POST", "/respond", "multipart/form-data; boundary=x", A_FILE, 400),
        ("POST", "/respond", "application/json", '{"answer": "A"}', 401),
        ("POST", "/respond", FORM, "%ff=%ed%a0%80&&=", 401),
        ("POST", "/respond", FORM, "reason=" + "x" * 20_000, 413),
    ],
    ids=lambda value: str(value)[:20],
)
def test_every_error_is_a_page_in_the_visitors_language(served, method, path, kind, body, status):
    request = Request(served.url + path, body and body.encode(), {"Accept-Language": "zh-CN"}, method=method)
    if kind:
        request.add_header("Content-Type", kind)
    try:
        response = build_opener(ProxyHandler({})).open(request)
    except HTTPError as refused:
        response = refused
    assert (response.status, response.headers.get_content_type()) == (status, "text/html")
    assert response.headers["Cache-Control"] == "no-store"
    assert words("zh-Hans")["title"] in response.read().decode()


@pytest.mark.parametrize(
    ("fields", "status"),
    [({"action": "other"}, 400), ({"difficulty": "²"}, 422), ({"answer": ["", "AB"]}, 422), ({"item": "\0"}, 404)],
)
def test_a_malformed_form_gives_a_page_and_stores_nothing(served, fields, status):
    person, client = served.invite(), Client(served.port)
    client.sign_in(person["code"])
    assert client.request("/respond", client.form(**fields)) == status
    assert client.page.startswith("<!doctype html>")
    assert person["pseudonym"] not in {row["practitioner"] for row in response_rows(served.study)}


def every_screen(phone, language):
    """Brings up each screen in turn, and yields its name."""
    page, url = phone.page, phone.served.url
    page.goto(f"{url}/?lang={language}")
    assert page.text_content(".question").startswith("<b>")
    yield "item"
    press(page, "qrs")
    type_report(page, "?")
    tap(page, SUBMIT)
    page.wait_for_selector(".error")
    press(page, "t")
    yield "incomplete"
    press(page, ["Escape"])
    page.wait_for_selector("button[value=resume]")
    page.evaluate("document.getElementById('offline').hidden = false")
    yield "paused"
    page.goto(f"{url}/no/such/page")
    yield "error"
    work(phone.served.study, phone.person["name"])
    page.goto(url)
    yield "done"
    page.goto(f"{url}/signin#wrong")
    page.wait_for_selector(".error")
    yield "signin"


@pytest.mark.parametrize("language", LANGUAGES)
def test_no_word_is_broken_and_nothing_overflows(phone, language):
    for screen in every_screen(phone, language):
        for width in (860, 375, 320) if screen == "item" else (320,):
            phone.page.set_viewport_size({"width": width, "height": 640})
            assert phone.page.get_attribute("html", "lang") == language
            assert phone.page.evaluate(BROKEN_WORDS) + phone.page.evaluate(OVERFLOWING) == [], (screen, width)


def test_a_text_is_typed_kept_read_back_and_stored(root, chromium):
    study = make_study(root, text_bank(root, ["herbs"], name="bank.jsonl"))
    [person] = people.invite(Project(root), study, ["Simulated"], 0, None)
    server, port = start_server("study", "serve", "--port", 0, "--project", root)
    context = chromium.new_context(locale="en-GB", viewport={"width": 320, "height": 640}, has_touch=True)
    try:
        context.set_default_timeout(10_000)
        context.clock.install(time=0)
        page = context.new_page()
        page.goto(people.link(f"http://127.0.0.1:{port}", person["code"]))
        at_item(page, 1)
        assert "黄芪" not in page.content().replace(page.inner_text(".question"), "")
        press(page, "q1")  # before the field has the focus
        tap(page, "#text")
        keyboard = context.new_cdp_session(page)
        keyboard.send("Input.imeSetComposition", {"text": "huangqi", "selectionStart": 7, "selectionEnd": 7})
        page.keyboard.insert_text("黄芪")
        press(page, ["1", "5", "g", "Escape", "Enter"])
        page.keyboard.insert_text("大枣3枚")
        assert ticked(page) == ""
        tap(page, "[data-key=Z]")
        tap(page, "[data-key='2']")
        reload(page)
        expect(page.locator("#text")).to_have_value("黄芪15g\n大枣3枚")

        context.set_offline(True)
        tap(page, SUBMIT)
        expect(page.locator("#offline")).to_be_visible()
        context.set_offline(False)
        tap(page, SUBMIT)
        expect(page.locator(".understood li")).to_have_text(["黄芪 15g", f"大枣 {ENGLISH['no_dose']}"])
        assert (page.evaluate(OVERFLOWING), response_rows(study)) == ([], [])
        text = "处方：黄芪15g\n" + "当归十克，" * 400  # too long for a request, if it were percent-encoded
        page.fill("#text", text)
        expect(page.locator(".understood")).to_have_count(0)
        tap(page, SUBMIT)
        tap(page, ".understood button")
        at_item(page, 2)
        expect(page.locator("#text")).to_have_value("")
        assert [(row["answer"], row["difficulty"]) for row in response_rows(study)] == [(text, 2)]
    finally:
        context.close()
        server.kill()
        server.wait()
