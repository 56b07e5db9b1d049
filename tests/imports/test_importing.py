from datetime import timedelta

import pytest

from semantic_loop import ValidationError, create_loop
from tests.support.backends import on_each_backend
from tests.support.clock import START, Clock
from tests.support.embedders import LetterEmbedder
from tests.support.exports import SAVED, export_file

LATER = SAVED + timedelta(days=9)


def posts(views=1000, likes=10, post_id="1888888888888888881", text="Why we failed", saved=SAVED):
    row = f"{post_id},{text},2026-01-20,{views},{likes}"
    return export_file(f"Tweet id,Text,Date,Impressions,Likes\n{row}\n", saved)


def totals(loop):
    """By text, the attempts and exposures that the loop counts."""
    items = {c.item.id: c.item.content for c in loop.store.scan_items(limit=100)}
    return {items[row.item_id]: (row.attempts, row.exposures) for row in loop.report().items}


def fates(report):
    return report.new, report.updated, report.unchanged, len(report.skipped)


@pytest.fixture
def loop():
    return create_loop(embedding=LetterEmbedder(), now=Clock())


def test_a_repeat_changes_nothing_and_a_newer_export_replaces_the_totals(store):
    loop = create_loop(store=store, embedding=LetterEmbedder(), now=Clock())
    assert fates(loop.import_posts(posts())) == (1, 0, 0, 0)
    before = store.scan_items(limit=9)

    assert fates(loop.import_posts(posts(saved=LATER))) == (0, 0, 1, 0)
    assert store.scan_items(limit=9) == before

    assert fates(loop.import_posts(posts(views=3000))) == (0, 1, 0, 0)
    assert totals(loop) == {"Why we failed": (1, 3000)}
    assert loop.embedder.embedded == ["Why we failed"]


@pytest.mark.parametrize("ids", [("6.49E+17", "649123456789012345"), ("649123456789012345", "")])
@on_each_backend
def test_a_post_is_one_attempt_whether_or_not_its_id_survived(store, ids):
    loop = create_loop(store=store, now=Clock())
    loop.import_posts(posts(post_id=ids[0]))
    loop.import_posts(posts(post_id=ids[1], views=2000))
    assert totals(loop) == {"Why we failed": (1, 2000)}


def test_two_posts_of_one_text_are_two_attempts_of_one_item(loop):
    loop.import_posts(posts(post_id="11"))
    loop.import_posts(posts(post_id="12"))
    assert totals(loop) == {"Why we failed": (2, 2000)}


def test_naming_the_platform_later_does_not_count_a_post_again(loop):
    text = "Text,Views,Likes\nHello,100,1"
    loop.import_posts(export_file(text))
    assert fates(loop.import_posts(export_file(text), platform="Instagram")) == (0, 0, 1, 0)


@pytest.mark.parametrize("first", ["Post id,Text,Views\n311,Hello,{}", "Text,Views\nHello,{}"])
@on_each_backend
def test_a_post_takes_the_name_that_a_later_export_gives_and_stays_one_attempt(store, first):
    loop = create_loop(store=store, now=Clock())
    loop.import_posts(export_file(first.format(100)))
    named = export_file("Post id,Text,Views\n311,Hello,100")
    assert fates(loop.import_posts(named, platform="instagram")) == (0, 0, 1, 0)
    assert totals(loop) == {"Hello": (1, 100)}

    loop.ingest(None, "instagram", {"views": 200}, post_id="311", occurred_at=LATER)
    assert totals(loop) == {"Hello": (1, 200)}

    assert fates(loop.import_posts(export_file(first.format(300)))) == (0, 1, 0, 0)
    assert totals(loop) == {"Hello": (1, 300)}


@pytest.mark.parametrize("platform", ["Twitter", "newsletter-x"])
def test_an_import_and_an_ingest_spell_a_platform_alike(loop, platform):
    loop.import_posts(export_file("Post id,Text,Views\n311,Hello,100"), platform=platform)
    loop.ingest(None, platform, {"views": 200}, post_id=311, occurred_at=LATER)
    assert totals(loop) == {"Hello": (1, 200)}


def test_an_older_export_is_not_taken_though_its_file_is_newer(loop):
    loop.import_posts(posts(views=3000))
    report = loop.import_posts(posts(views=1000, saved=LATER))
    assert "--as-of now" in report.skipped[0].reason
    assert totals(loop) == {"Why we failed": (1, 3000)}

    loop.import_posts(posts(views=1000), as_of=START)
    assert totals(loop) == {"Why we failed": (1, 1000)}


def test_grown_totals_are_taken_though_their_file_is_older(loop):
    loop.import_posts(posts(saved=LATER))
    loop.import_posts(posts(views=3000, saved=SAVED))
    assert totals(loop) == {"Why we failed": (1, 3000)}


def test_on_the_same_views_the_newer_file_corrects_the_likes(loop):
    loop.import_posts(posts(likes=4000))
    assert loop.import_posts(posts(likes=40, saved=LATER)).updated == 1
    assert loop.import_posts(posts(likes=4000)).posts == 0
    assert loop.store.scan_items(limit=1)[0].aggregate.engagement_avg == pytest.approx(0.028)


def test_a_poll_replaces_an_import_and_the_old_file_does_not_undo_it(loop):
    loop.import_posts(posts(post_id="11"))
    [candidate] = loop.store.scan_items(limit=1)
    loop.ingest(candidate.item.id, "x", {"impressions": 5000, "likes": 70}, post_id="11")
    loop.import_posts(posts(post_id="11", saved=START))
    assert totals(loop) == {"Why we failed": (1, 5000)}


@pytest.mark.parametrize("text", ["Why we failed #startups", ""])
def test_a_post_that_is_linked_to_a_pick_keeps_its_item(loop, text):
    loop.seed([{"content": "Why we failed"}])
    loop.link("x", "11", pick_id=loop.select().id)
    loop.import_posts(posts(post_id="11", text=text))
    assert totals(loop) == {"Why we failed": (1, 1000)}


def test_a_post_with_no_text_and_no_link_is_skipped(loop):
    report = loop.import_posts(posts(text=""))
    assert [(skipped.row, skipped.reason) for skipped in report.skipped] == [
        (2, "it has no text, and is not linked to an item")
    ]


def test_an_item_that_was_seeded_keeps_its_metadata(loop):
    [item] = loop.seed([{"content": "Why we failed", "metadata": {"image": "a.png"}}])
    loop.import_posts(posts())
    assert loop.store.get_items([item.id]) == [
        item.replace(metadata={"image": "a.png", "publishedAt": "2026-01-20"})
    ]
    assert totals(loop) == {"Why we failed": (1, 1000)}


def test_a_dry_run_says_what_would_happen_and_stores_nothing(loop):
    rehearsal = loop.import_posts(posts(), dry_run=True)
    assert loop.store.scan_items(limit=1) == []
    assert rehearsal.replace(dry_run=False) == loop.import_posts(posts())


@pytest.mark.parametrize("orders", [(None, "month-first"), ("day-first", None)])
def test_a_post_whose_date_was_in_doubt_is_known_again_with_it_settled(loop, orders):
    file = export_file("Text,Date,Views,Likes\nHello,03/04/2025,100,1\nHello,05/06/2025,200,1")
    loop.import_posts(file, dates=orders[0])
    report = loop.import_posts(file, dates=orders[1])
    assert fates(report) == ((0, 2, 0, 0) if orders[1] else (0, 0, 2, 0))
    assert totals(loop) == {"Hello": (2, 300)}
    assert fates(loop.import_posts(file, dates=orders[1])) == (0, 0, 2, 0)


def test_undated_posts_of_one_text_from_two_months_are_two_attempts(loop):
    for day in ("03/01/2025", "03/02/2025"):
        loop.import_posts(export_file(f"Text,Date,Views,Likes\nHello,{day},100,1"))
    assert totals(loop) == {"Hello": (2, 200)}


def test_the_original_export_replaces_a_copy_whose_ids_and_dates_were_ruined(loop):
    loop.import_posts(export_file("Tweet id,Text,Date,Impressions\n1.8E+18,Hello,1/2/26,100"))
    loop.import_posts(posts(text="Hello"))
    assert totals(loop) == {"Hello": (1, 1000)}


def test_a_meaning_that_does_not_exist_is_refused(loop):
    with pytest.raises(ValidationError, match="meanings: 'txt' is not one of text"):
        loop.import_posts(posts(), meanings={"Text": "txt"})


@on_each_backend
def test_a_batch_of_first_readings_leaves_the_summaries_that_a_rebuild_gives(store):
    loop = create_loop(store=store, now=Clock())
    loop.import_posts(export_file("Text,Date,Views,Likes\nA,2024-01-02,90,4\nB,2026-01-20,70,0"))
    before = store.scan_items(limit=9)
    loop.rebuild()
    for first, rebuilt in zip(before, store.scan_items(limit=9), strict=True):
        assert first.evidence == rebuilt.evidence
        assert first.aggregate.to_json() == pytest.approx(rebuilt.aggregate.to_json())


def by_tribe(loop):
    return {item.tribe: (item.attempts, item.counts["impressions"]) for item in loop.items().items}


def test_another_tribes_post_of_the_same_text_and_day_is_left_as_it_is(loop):
    text = "Date,Text,Impressions\n2026-01-20,Sale today,{}"
    loop.import_posts(export_file(text.format(1000)), tribe="uk")
    report = loop.import_posts(export_file(text.format(9000)), tribe="us", single_use=True)
    assert "another tribe" in report.skipped[0].reason
    assert by_tribe(loop) == {"uk": (1, 1000)}
    assert loop.select(tribe="uk").candidate.item.life is None


@on_each_backend
def test_rows_by_day_take_nothing_from_another_tribes_post_of_one_of_those_days(store):
    loop = create_loop(store=store, now=Clock())
    for tribe, days in (("uk", (23, 24)), ("us", (21, 22, 23))):
        rows = "".join(f"2026-01-{day},Sale,{100 - day}\n" for day in days)
        loop.import_posts(export_file(f"Day,Headline,Impressions\n{rows}"), tribe=tribe)
    assert by_tribe(loop) == {"uk": (1, 153), "us": (1, 234)}


@pytest.mark.parametrize("known", [1, 2])
@pytest.mark.parametrize(
    ("other", "expected"),
    [("uk,09:00", {"us": (1, 950), "uk": (1, 200)}), ("us,18:00", {"us": (2, 1150)})],
)
def test_posts_of_one_text_and_day_are_known_again_in_any_order(loop, known, other, expected):
    def export(*rows):
        lines = (f"{who.replace(',', ',2026-01-20 ')},Sale,{views}\n" for who, views in rows)
        return export_file("Tribe,Date,Text,Impressions\n" + "".join(lines))

    loop.import_posts(export(*[("us,09:00", 900), (other, 100)][:known]))
    later = export((other, 200), ("us,09:00", 950))
    assert fates(loop.import_posts(later)) == (2 - known, known, 0, 0)
    assert fates(loop.import_posts(later)) == (0, 0, 2, 0)
    assert by_tribe(loop) == expected


def test_a_post_keeps_the_counts_that_a_later_export_lacks(loop):
    loop.import_posts(posts(post_id="11"))
    loop.ingest(None, "x", {"impressions": 2000, "likes": 40, "saves": 3}, post_id="11")
    report = loop.import_posts(export_file("Tweet id,Text,Likes\n11,Why we failed,45"))
    assert loop.report().items[0].counts == {"impressions": 2000, "likes": 45, "saves": 3}
    assert "lacks impressions, saves" in report.notes[-1]


def test_a_file_that_is_read_anew_keeps_nothing_of_its_first_reading(loop):
    file = export_file("Tweet id,Text,Impressions,Acts\n11,Hello,900,4")
    for meaning in ("shares", "likes"):
        loop.import_posts(file, meanings={"Acts": meaning})
    assert loop.report().items[0].counts == {"impressions": 900, "likes": 4}
