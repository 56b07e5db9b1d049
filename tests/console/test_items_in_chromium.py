"""Looking after items and variants, in Chromium against Postgres."""

from datetime import UTC, datetime

from semantic_loop import create_loop
from semantic_loop_functions.console.views import items
from tests.support.breeding import IDEAS, WINNER, with_pending_variants
from tests.support.websites import add_key


def test_items_are_searched_filtered_sorted_paged_and_paused(sign_in, database_url, monkeypatch):
    monkeypatch.setattr(items, "_PAGE", 5)
    loop = create_loop(store=database_url)
    loop.seed({"id": str(n), "content": f"Hook {n:02}{' rare' * (n == 7)}"} for n in range(9))
    person = sign_in(loop, page="page=items&sort=text")

    assert "Hook 05" in person.press("Next page").sees("#items")
    assert "Hook 04" not in person.sees("#items")
    assert len(person.download(person.find(".download"))) == 9

    person.fill(search="rare").press("Show").find("[type=checkbox]").click()

    assert "Paused 1 item" in person.press("Pause").sees("[role=status]")
    assert "1 item All time" in person.fill(search="", status="Paused").press("Show").sees("#items")
    assert "Hook 07 rare" in person.sees("#items")


def test_an_item_is_added_edited_scheduled_and_deleted_under_a_name(sign_in, database_url):
    loop = create_loop(store=database_url)
    person = sign_in(loop, add_key(loop, "editor", "Marketing"), "page=add")
    person.fill(texts="Hello there\nGood morning", tribe="home").press("Add")
    pick = loop.select(exclude=[loop.items(search="morning").items[0].id])
    item_id = pick.candidate.item.id
    loop.ingest(item_id, "x", {"views": 400, "clicks": 10}, pick_id=pick.id, post_id="p-1")

    person.press("Hello there")

    assert "Views 400 Clicks 2.50% 10" in person.sees("#totals")
    assert person.find("#days rect").rect["height"] > 10
    assert "x · p-1" in person.sees("#posts")
    assert "10 clicks" in person.sees("#picks")

    person.control("Edit the text").click()
    person.fill(content="Something else\naltogether").press("Save the text")

    assert "starts afresh" in person.sees("[role=status]")
    assert "Hello there" in person.sees("#earlier")

    person.fill(starts_at="2099-01-02T09:30").press("Save the schedule")

    assert person.sees("h1") == "Item Scheduled"
    assert loop.item(item_id).content == "Something else\naltogether"
    assert loop.item(item_id).life.starts_at == datetime(2099, 1, 2, 9, 30, tzinfo=UTC)
    assert person.press("Pause").press("Restore").sees("h1") == "Item Scheduled"

    person.control("Delete this item").click()
    person.press("Delete for good")

    assert [item.content for item in loop.items().items] == ["Good morning"]
    assert person.open("page=changes").sees("#changes").count("Marketing") == 6


def test_a_variant_is_edited_and_approved_and_another_rejected(sign_in, database_url):
    loop, _ = with_pending_variants(database_url)
    person = sign_in(loop).press("2 variants to review")

    person.fill(content="In our own words").press("Approve").press("Reject")

    statuses = {each.content in IDEAS: each.status for each in loop.variants(status=None)}
    assert statuses == {False: "approved", True: "rejected"}
    (approved,) = loop.variants(status="approved")
    assert WINNER in person.open(f"page=item&id={approved.id}").sees("#lineage")
