import json
from datetime import UTC, datetime, timedelta

import pytest

from semantic_loop import create_loop
from tests.support.backends import on_each_backend
from tests.support.clock import START, Clock
from tests.support.exports import export_file, export_of


def metadata(loop):
    return {c.item.content: c.item.metadata for c in loop.store.scan_items(limit=9)}


@on_each_backend
def test_an_item_keeps_only_what_the_file_gives(store):
    loop = create_loop(store=store, now=Clock())
    loop.import_posts(
        export_file(
            "Text,Post type,Content type,Published,Tags,Views\n"
            'A,Organic,IG carousel,2026-01-05 18:30 +0100,"tea, How to",9\nB,Organic,,,--,9'
        )
    )
    published = "2026-01-05T18:30:00+01:00"
    assert metadata(loop) == {
        "A": {"format": "carousel", "publishedAt": published, "tags": ["tea", "How to"]},
        "B": {},
    }


@on_each_backend
def test_the_latest_post_describes_its_item_and_a_repeat_changes_nothing(store):
    time = [START]
    loop = create_loop(store=store, now=lambda: time[0])
    loop.seed([{"content": "A", "metadata": {"image": "a.png"}}])
    rows = "1,A,Photo,2026-01-02,9\n2,A,Reel,2026-01-20,9\n3,A,Video,2026-01-20,9\n"
    file = export_file(f"Post id,Text,Format,Published,Views\n{rows}")
    loop.import_posts(file, meanings={"Format": "ignore"})
    assert loop.import_posts(file).unchanged == 3
    assert metadata(loop) == {
        "A": {"image": "a.png", "format": "reel", "publishedAt": "2026-01-20"}
    }

    before, time[0] = store.scan_items(limit=9), START + timedelta(days=1)
    loop.import_posts(file)
    assert store.scan_items(limit=9) == before


def test_tags_come_as_a_list_or_as_hashtags():
    records = [{"text": "A", "views": 9, "tags": tags} for tags in (["a", "b"], "#a #b")]
    assert [post.tags for post in export_of(json.dumps(records)).posts] == [("a", "b")] * 2


@pytest.mark.parametrize(
    ("headings", "cells", "written"),
    [
        ("Date", "2026-01-15", "2026-01-15"),
        ("Date", "2026-01-15 22:00", "2026-01-15T22:00:00"),
        ("Date", "2026-01-15T22:00:00Z", "2026-01-15T22:00:00+00:00"),
        ("Date", "Jan 15 2026 10:00 PM PST", "2026-01-15T22:00:00-08:00"),
        ("Date", "Jul 15 2025 10 pm ET", "2025-07-15T22:00:00-04:00"),
        ("Date", "15.01.2026 22:00 (MEZ)", "2026-01-15T22:00:00+01:00"),
        ("Date", "2026-01-15 22:00 Asia/Kolkata", "2026-01-15T22:00:00+05:30"),
        ("Date", "Thu Jan 15 22:00:00 EST 2026", "2026-01-15T22:00:00-05:00"),
        ("Date,Time", "2026-01-15,9:05 PM", "2026-01-15T21:05:00"),
        ("Send time (Pacific Time)", "2026-01-15 22:00", "2026-01-15T22:00:00-08:00"),
    ],
)
def test_a_time_is_kept_as_exactly_as_it_was_given(headings, cells, written):
    [post] = export_of(f"Text,{headings},Views\nA,{cells},9").posts
    time = datetime.fromisoformat(written)
    assert post.written_time == written
    assert post.published_at == time.replace(tzinfo=time.tzinfo or UTC)


def test_a_named_zone_leaves_the_id_of_a_post_that_has_none():
    rows = (f"Text,Date,Views\nA,2026-01-15 10:00 PM{zone},9" for zone in ("", " PST"))
    assert len({export_of(row).posts[0].post_id for row in rows}) == 1


def test_a_zone_with_several_meanings_is_named():
    assert "zone IST" in " ".join(export_of("Text,Date,Views\nA,2026-01-15 22:00 IST,9").notes)
