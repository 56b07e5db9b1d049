"""Mending a wrong link."""

from datetime import timedelta

import pytest

from semantic_loop import ConflictError, create_loop
from tests.support.backends import on_each_backend
from tests.support.clock import START, Clock

PUBLISHED = START - timedelta(days=5)


@pytest.fixture
def loop(store):
    loop = create_loop(store=store, now=Clock())
    loop.seed({"id": name, "content": f"The {name} text"} for name in ("wrong", "right"))
    loop.link("instagram", "179", item_id="wrong", published_at=PUBLISHED)
    return loop


@on_each_backend
def test_a_post_with_results_is_moved_as_the_refusal_says(loop, tmp_path):
    export = tmp_path / "posts.csv"
    export.write_text("Post ID,Caption,Views,Likes\n179,The right text,900,40\n")
    loop.ingest(None, "instagram", {"views": 300, "likes": 9}, post_id="179")
    loop.import_posts(export, platform="instagram")

    with pytest.raises(ConflictError, match="retract these") as refusal:
        loop.link("instagram", "179", item_id="right", move=True)
    for outcome_id in str(refusal.value).rpartition(": ")[2].split():
        loop.retract(outcome_id)
    post = loop.link("instagram", "179", item_id="right", move=True)
    first, second = (loop.import_posts(export, platform="instagram") for _ in range(2))

    assert (post.published_at, first.new, second.unchanged) == (PUBLISHED, 1, 1)
    views = {row.item_id: row.counts.get("views") for row in loop.report().items}
    assert views == {"wrong": None, "right": 900}


@on_each_backend
def test_a_move_that_would_change_the_date_is_not_ignored_in_silence(loop):
    loop.ingest(None, "instagram", {"views": 300, "likes": 9}, post_id="179")

    assert loop.link("instagram", "179", item_id="wrong", move=True).published_at == PUBLISHED
    with pytest.raises(ConflictError, match="has results"):
        loop.link("instagram", "179", item_id="wrong", published_at=START, move=True)
