"""The everyday commands, on the real database."""

from contextlib import closing
from pathlib import Path

import pytest

from semantic_loop import create_loop
from tests.support.cli import run_cli
from tests.support.openai_server import OpenAIServer

INGEST = ("ingest", "--platform", "web")


@pytest.fixture(autouse=True)
def loop(database_url):
    Path(".env").write_text(f"DATABASE_URL={database_url}")
    with closing(create_loop(store=database_url)) as loop:
        loop.seed([{"id": "a", "content": "Hello [there]"}, {"id": "b", "content": "Goodbye"}])
        yield loop


def test_a_pick_is_reported_once_and_retracted():
    pick = run_cli("select", "--exclude", "b", "--json").json
    report = (*INGEST, "--pick", pick["pickId"], "--id", "o1", "views=1000", "likes=40")

    first, again, undone = run_cli(*report), run_cli(*report), run_cli("retract", "o1")

    assert first.out == "Stored outcome o1, with engagement 0.028.\nItem a has 1 attempt.\n"
    assert "already stored" in again.out
    assert "1 attempt." in again.out
    assert undone.out == "Retracted. Item a has 0 attempts.\n"


def test_select_prints_each_pick_with_the_id_to_report_it_under(loop):
    lines = run_cli("select", "--count", "2").out.splitlines()

    pick_ids = [line.split()[1] for line in lines if line.startswith("  pick")]
    assert {"Hello [there]", "Goodbye"} <= set(lines)
    assert {pick.item_id for pick in loop.store.get_picks(pick_ids)} == {"a", "b"}


def test_a_linked_post_needs_no_item_and_counts_its_newest_reading():
    run_cli("link", "web", "p1", "--item", "a")
    run_cli("link", "web", "p1", "--item", "b", "--move")

    newer = run_cli(*INGEST, "--post", "p1", "--occurred-at", "2026-01-02", "views=9", "--json")
    older = run_cli(*INGEST, "--post", "p1", "--occurred-at", "2026-01-01", "views=5")

    assert (newer.json["itemId"], newer.json["attempts"]) == ("b", 1)
    assert "Item b has 1 attempt." in older.out
    assert "does not count: its post has a newer reading" in older.out


def test_a_result_for_a_voided_pick_is_given_the_true_reason(loop):
    loop.define_routes([{"id": "default", "keywords": ["hello"]}, {"id": "u", "keywords": ["zz"]}])
    pick = loop.select("hello", route=True)
    loop.correct_route("hello", "u", pick_id=pick.id)

    finished = run_cli(*INGEST, "--pick", pick.id, "views=5")

    assert "which does not count." in finished.out
    assert "a route correction voided that pick" in finished.err


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["views=1"], "--pick, --item or --post"),
        (["--item", "a"], "say what happened"),
        (["--item", "a", "views"], "NAME=NUMBER"),
        (["--item", "a", "views=1", "views=2"], "views: is given twice"),
        (["--item", "a", "veiws=1"], "did you mean views"),
        (["--item", "a", "views=1,200"], "views: must be a plain number"),
        (["--item", "a", "--score", "5"], "less than or equal to 1"),
    ],
)
def test_a_doubtful_report_is_refused_by_name(words, said):
    finished = run_cli(*INGEST, *words)

    assert finished.code == 2
    assert said in finished.err


def test_archived_items_are_not_picked_until_restored():
    assert run_cli("archive", "a", "b").out == "Archived 2 items.\n"
    assert run_cli("select").code == 1
    assert run_cli("restore", "b", "--json").json == {"changed": 1}
    assert run_cli("select", "--json").json["id"] == "b"


def test_an_item_is_changed_by_its_flags(loop):
    flags = ("--paused", "--metadata", '{"tag": "sale"}', "--rest-hours", "2")

    assert run_cli("update", "a", *flags).out == "Updated a, which is paused.\n"

    [item] = loop.store.get_items(["a"])
    assert (item.metadata, item.life.rest_hours) == ({"tag": "sale"}, 2)


def test_reembed_gives_stored_items_the_configured_models_vectors(monkeypatch):
    Path("other.toml").write_text('embedding = { provider = "openai", model = "small" }')
    with OpenAIServer() as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)

        assert run_cli("reembed", "--config", "other.toml").out == "Embedded 2 items.\n"
        assert sorted(server.embedded) == ["Goodbye", "Hello [there]"]


def test_rebuild_covers_every_item():
    assert run_cli("rebuild", "--json").json == {"items": 2}


def test_learn_says_whether_it_finished():
    assert run_cli("learn", "--json").json["status"] == "done"
    assert "the next run resumes" in run_cli("learn", "--seconds", "0").out
