"""The script, on a page of another origin than the functions'."""

import gzip
import json
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from importlib.resources import files

import pytest
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

from semantic_loop import Client, create_loop
from semantic_loop_cli.local_server import serving
from tests.support import loopback
from tests.support.browser import open_browser
from tests.support.functions import KEYS
from tests.support.websites import add_key

SCRIPT = files("semantic_loop.websites").joinpath("script.js").read_bytes()
TEXTS = ["<img src=x onerror=alert(1)> One", *(f"Text {n}" for n in range(19))]
HIDING = "<style>[data-loop]{animation:loop-wait 1s}@keyframes loop-wait{from,to{visibility:hidden}}</style>"  # noqa: E501
PAGE = """<!doctype html><meta charset=utf-8>{head}
<script>
const texts = new Set();  // All that a reader could have seen of the headline.
(function look() {{
  const own = document.querySelector("h1");
  if (own && getComputedStyle(own).visibility == "visible") texts.add(own.textContent);
  requestAnimationFrame(look);
}})();
</script>
<p>Welcome</p><a href="/next"><h1 data-loop="home">Our own</h1></a>
<p style="margin-top:3000px" id=low data-loop="footer" data-loop-click="#buy">Our own</p>
<span id=buy>Buy</span>"""


@pytest.fixture(scope="module")
def browser():
    with open_browser() as browser:
        yield browser


@pytest.fixture
def loop():
    loop = create_loop(objective={"clicks": 1, "conversions": 5})
    loop.seed([{"content": text, "tribe": "home"} for text in TEXTS])
    loop.seed([{"content": TEXTS[0], "tribe": "footer"}])
    return loop


@contextmanager
def site(loop, attributes="", before=""):
    """Each has a port, and so an origin and a storage, of its own."""
    head = []

    def page(request):
        html = PAGE.format(head=head[0]) if request.path == "/" else "<title>Next</title>"
        return loopback.Response(html, headers={"content-type": "text/html"})

    with serving(loop, KEYS) as api, loopback.serve(page) as address:
        key = add_key(loop, "publishable", tribes=["home", "footer"], origins=[address])
        tag = f'<script src="{api}/select/script.js" data-key="{key}" {attributes}></script>'
        head.append(before + tag)
        yield address


def until(browser, condition):
    return WebDriverWait(browser, 30, poll_frequency=0.1).until(lambda _: condition())


def seen(browser):
    return until(browser, lambda: browser.execute_script("return [...texts]"))


def counts(loop, tribe):
    return {row.content: row.counts for row in loop.report(tribe).items if row.counts}


def patient(css):
    """The page waits far longer than it would for users, since a test's machine may be busy."""
    return css.replace("[data-loop]", "body [data-loop]").replace("1s", "30s")


def test_it_is_small():
    assert len(gzip.compress(SCRIPT)) < 3000


def test_a_visitor_keeps_one_text_and_counts_once(browser, loop):
    with site(loop, "async", patient(HIDING)) as address:
        browser.get(address)
        [text] = seen(browser)
        until(browser, lambda: counts(loop, "home") == {text: {"impressions": 1}})
        for _ in range(2):
            browser.get(address)
            assert seen(browser) == [text]
            browser.find_element(By.TAG_NAME, "h1").click()
            until(browser, lambda: browser.title == "Next")
        browser.get(address)
        seen(browser)
        browser.execute_script("semanticLoop.report('conversions')")
        expected = {text: {"impressions": 1, "clicks": 1, "conversions": 1}}
        until(browser, lambda: counts(loop, "home") == expected)
    assert text in TEXTS
    assert counts(loop, "footer") == {}


def test_a_view_waits_until_it_is_seen_and_text_stays_text(browser, loop):
    with site(loop, 'data-segments="device"') as address:
        browser.get(address)
        low = browser.find_element(By.ID, "low")
        until(browser, lambda: low.text == TEXTS[0])
        assert not browser.find_elements(By.TAG_NAME, "img")
        assert counts(loop, "footer") == {}
        browser.execute_script("arguments[0].scrollIntoView()", low)
        until(browser, lambda: counts(loop, "footer"))
        browser.find_element(By.ID, "buy").click()
        until(browser, lambda: "clicks" in counts(loop, "footer")[TEXTS[0]])
    assert {row["context.device"] for row in loop.history()} == {"desktop"}


def test_it_can_store_nothing(browser, loop):
    with site(loop, 'data-days="0"', patient(HIDING)) as address:
        browser.get(address)
        until(browser, lambda: counts(loop, "home"))
        stored = "return localStorage.length + sessionStorage.length + document.cookie.length"
        assert browser.execute_script(stored) == 0


def test_elements_added_later_are_tested_and_a_link_inside_one_stays(browser, loop):
    with site(loop, before=patient(HIDING)) as address:
        browser.get(address)
        seen(browser)
        browser.execute_script(
            "document.body.insertAdjacentHTML('afterbegin', arguments[0])",
            "<input type=submit data-loop=footer><h2 data-loop=footer> <a href=#a>Own</a></h2>",
        )
        link = browser.find_element(By.CSS_SELECTOR, "h2 a")
        until(browser, lambda: link.text == TEXTS[0] and counts(loop, "footer"))
        assert browser.find_element(By.TAG_NAME, "input").get_property("value") == TEXTS[0]
        link.click()
        until(browser, lambda: "clicks" in counts(loop, "footer")[TEXTS[0]])


def test_an_element_that_changes_its_tribe_counts_for_the_new_one(browser, loop):
    with site(loop, before=patient(HIDING)) as address:
        browser.get(address)
        until(browser, lambda: counts(loop, "home"))
        browser.execute_script("document.querySelector('h1').dataset.loop = 'footer'")
        until(browser, lambda: counts(loop, "footer"))
        browser.find_element(By.TAG_NAME, "h1").click()
        until(browser, lambda: "clicks" in counts(loop, "footer")[TEXTS[0]])
    assert [*counts(loop, "home").values()] == [{"impressions": 1}]


def test_only_what_was_seen_is_kept_and_another_pages_tests_stay(browser, loop):
    kept = "return JSON.parse(localStorage['semantic-loop']).tests.map(([tribe]) => tribe).sort()"
    another = """const kept = JSON.parse(localStorage["semantic-loop"]);
                 kept.tests.push(["pricing", kept.tests[0][1]]);
                 localStorage["semantic-loop"] = JSON.stringify(kept)"""
    with site(loop, before=patient(HIDING)) as address:
        browser.get(address)
        until(browser, lambda: counts(loop, "home"))
        assert browser.execute_script(kept) == ["home"]
        browser.execute_script(another)
        browser.execute_script("low.scrollIntoView()")
        until(browser, lambda: counts(loop, "footer"))
        assert browser.execute_script(kept) == ["footer", "home", "pricing"]


def test_a_slow_answer_leaves_the_pages_own_text_and_counts_nothing(browser, loop, monkeypatch):
    released, read = threading.Event(), loop.store.get_models
    monkeypatch.setattr(loop.store, "get_models", lambda names: released.wait(30) and read(names))
    with site(loop) as address:
        browser.get(address)
        assert seen(browser) == ["Our own"]
        released.set()
        until(browser, lambda: browser.find_element(By.ID, "low").text == TEXTS[0])
        time.sleep(0.2)
        assert seen(browser) == ["Our own"]
    assert counts(loop, "home") == {}


def test_a_refusal_shows_the_pages_own_text_and_says_why(browser, loop):
    with site(loop, 'data-segments="plan:pro"', patient(HIDING)) as address:
        browser.get(address)
        assert seen(browser) == ["Our own"]
    assert any("unknown segment" in line["message"] for line in browser.get_log("browser"))


def test_the_demos_page_is_under_test(browser):
    command = [sys.executable, "-m", "semantic_loop_cli", "demo", "--page", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as demo:
        try:
            started = json.loads(demo.stdout.readline())
            with Client(started["url"], started["key"]) as client:
                until(browser, lambda: sum(row.exposures for row in client.report().items))
                hooks = [row.content for row in client.report().items]

            def shows_a_hook():
                browser.get(started["page"])
                return until(browser, lambda: browser.find_element(By.TAG_NAME, "h1").text) in hooks

            assert until(browser, shows_a_hook)
        finally:
            demo.terminate()
