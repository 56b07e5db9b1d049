"""What each key can see and do, found by following every link."""

from random import Random

import pytest

from semantic_loop import create_loop
from semantic_loop_functions.console.sitemap import ACTIONS, DOWNLOADS, PAGES
from tests.support.breeding import ScriptedBreeder
from tests.support.console import EXPORT, Session
from tests.support.reports import MARKUP, Page, loop_that_says
from tests.support.websites import add_key

SECRET = "zebra"
OURS = ["acme-*", "news"]


@pytest.fixture(scope="module")
def loop():
    breeding = {"breeder": ScriptedBreeder(), "breeding": {"require_approval": True}}
    loop = create_loop(store="memory", random=Random(1).random, **breeding)
    for tribe, word in (("acme-web", "plain"), ("news", "daily"), (f"{SECRET}s", SECRET)):
        loop.seed({"id": f"{word}{n}", "content": f"{word} {n}", "tribe": tribe} for n in (0, 1))
        for n in (0, 0, 0, 1, 1, 1):
            loop.ingest(f"{word}{n}", word, {"views": 5000, "likes": 50 + 250 * n})
        loop.teach([f"Say {word} first"], tribe=tribe)
        loop.define_routes([{"id": word, "examples": [f"about {word}"], "tribe": tribe}])
        loop.select(tribe=tribe, subject=f"{word} reader", context={word: 1})
    loop.route(f"qwerty uiop {SECRET[:-1]}", hidden=[SECRET])
    loop.ingest(f"{SECRET}0", "other", {"impressions": 9}, post_id="101")
    across = (loop.select(exclude=["plain0", "daily0", "daily1", f"{SECRET}0"]) for _ in range(99))
    assert any(pick.explanation.runner_up.item_id == f"{SECRET}1" for pick in across)
    return loop


def test_no_page_or_file_shows_a_scoped_key_another_tribe(loop):
    session = Session(loop, add_key(loop, "admin", "crawler", tribes=OURS))
    picks = [row["pick_id"] for row in loop.history()]
    reaching = [
        *(f"page={name}&id={SECRET}0" for name in PAGES),
        *(f"download={name}&id={SECRET}0" for name in DOWNLOADS),
        *(f"pick={pick_id}" for pick_id in picks),
        "tribe=acme-zebu",
        "whole=1",
    ]

    found = session.crawl()

    assert {response.status_code for response in found.values()} == {200}
    assert "plain 1" in found["?"].text
    assert "daily 1" in found["?"].text
    assert [link for link, response in found.items() if SECRET[:-1] in response.text] == []
    for link in reaching:  # A page may repeat the id that it was asked for.
        assert SECRET[:-1] not in session.get(link).text.replace(f"{SECRET}0", ""), link
    assert session.get(f"tribe={SECRET}s&download=items").status_code == 403


@pytest.mark.parametrize(
    ("query", "action", "fields"),
    [
        ("page=items", "pause", {"id": f"{SECRET}0"}),
        (f"page=item&id={SECRET}0", "edit", {"content": "Ours now"}),
        (f"page=item&id={SECRET}0", "delete", {}),
        ("page=add", "add", {"texts": "Hello", "tribe": f"{SECRET}s"}),
        ("page=drafts", "rank", {"texts": "Hello", "tribe": f"{SECRET}s"}),
        ("page=website", "make_tag", {"site": "a.example", "tribe": f"{SECRET}s"}),
        ("page=import", "import", {"file": EXPORT.encode(), "tribe": "news"}),
        ("page=import", "import", {"file": b"text,views,tribe\nHello,9,rival\n", "tribe": "news"}),
        ("page=people", "add_key", {"name": "wider", "role": "admin"}),
        ("page=tribes", "rename", {"old": f"{SECRET}s", "new": "acme-mine"}),
    ],
)
def test_a_scoped_key_changes_nothing_of_another_tribe(loop, query, action, fields):
    key = add_key(loop, "admin", f"{action} {len(str(fields))}", tribes=OURS)

    response = Session(loop, key).post(query, action, **fields)

    assert response.status_code in (403, 404)
    assert loop.changes() == []


def test_a_viewer_sees_no_control_that_it_cannot_use(loop):
    session = Session(loop, add_key(loop, "viewer"))

    found = session.crawl()

    assert {response.status_code for response in found.values()} == {200}
    tags = (attrs for response in found.values() for _, attrs in Page(response.text).tags)
    assert {attrs["value"] for attrs in tags if attrs.get("name") == "action"} == {"rank"}
    for action in ACTIONS.keys() - {"rank", "download_drafts"}:
        assert session.post("", action).status_code == 403


def test_users_text_stays_text_on_every_page():
    found = Session(loop_that_says(MARKUP)).crawl()

    pages = [Page(r.text) for r in found.values() if "html" in r.headers["content-type"]]
    assert {response.status_code for response in found.values()} == {200}
    assert not {"script", "img"} & {tag for page in pages for tag, _ in page.tags}
    assert sum(f"winner {MARKUP}" in page[""] for page in pages) > 5


def test_a_misspelt_tribe_gets_a_suggestion(loop):
    assert "Did you mean acme-web?" in Page(Session(loop).get("tribe=acme-wbe").text)[""]


def test_an_admin_renames_a_tribe_and_no_link_leads_to_its_old_name():
    loop = create_loop(store="memory")
    loop.seed([{"id": "a", "content": "Hello", "tribe": "old"}])

    page = Session(loop).post("page=tribes&tribe=old", "rename", old="Old ", new="new")

    assert "Renamed to new" in Page(page.text)[""]
    assert "tribe=old" not in page.text
    assert loop.item("a").tribe == "new"


def test_a_picks_page_shows_its_context_until_its_subject_is_erased():
    loop = create_loop(store="memory")
    loop.seed([{"content": "Hello"}])
    pick, session = loop.select(subject="ann", context={"tags": ["é"]}), Session(loop)
    assert 'tags["é"]' in Page(session.get(f"pick={pick.id}").text)["outcome"]

    loop.erase("ann")

    page = Page(session.get(f"pick={pick.id}").text)[""]
    assert ("ann" in page, "tags" in page) == (False, False)
