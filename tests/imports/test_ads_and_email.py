"""Exports whose rows are not simply one post each, or that hold several columns of one meaning."""

import pytest

from semantic_loop import ValidationError, create_loop
from semantic_loop.policies.adaptive.evidence import totals_of
from tests.support.backends import on_each_backend
from tests.support.clock import Clock
from tests.support.exports import export_file, export_of

BY_DAY = """\
Day,Campaign,Ad name,Result type,Results,Impressions,Link clicks
2026-01-06,Winter,Scarf,Website purchases,1,700,14
2026-01-05,Winter,Scarf,Website purchases,2,500,10
2026-01-05,Winter,Gloves,Link clicks,6,300,6
"""


def read(content, **options):
    return [(post.text, post.metrics) for post in export_of(content, **options).posts]


def texts(content):
    return [text for text, _ in read(content)]


def notes(content):
    return " ".join(export_of(content).notes)


def counted(loop):
    rows = loop.report().items
    return sum(row.attempts for row in rows), sum(row.exposures for row in rows)


@pytest.mark.parametrize(
    "placeholder",
    ["--", "—", "[MULTIPLE VARIATIONS]", "(not set)", "<no subject>", "{{ subject }}", "#REF!"],
)
def test_a_placeholder_is_no_text(placeholder):
    assert texts(f"Subject,Sent,Clicks\n{placeholder},90,1\nHello,80,2") == ["Hello"]


@pytest.mark.parametrize("text", ["[Webinar recap]", "(Almost) free", "No title?", "None", "🎉"])
def test_a_text_that_only_looks_like_a_placeholder_is_kept(text):
    assert texts(f"Subject,Sent,Clicks\n{text},90,1") == [text]


def test_a_campaigns_title_does_not_stand_in_for_its_several_subjects():
    assert texts("Title,Subject,Sent,Clicks\nMay,[Multiple],90,1\nJune,Hi,80,2") == ["Hi"]


@pytest.mark.parametrize(
    "totals",
    ["Total: Account,--", "Total - filtered,", "--,Total: Search", ",Hats Total", "Gesamt: Konto,"],
)
def test_a_totals_row_with_a_longer_label_is_skipped(totals):
    export = export_of(f"State,Headline,Impr.,Clicks\non,Hats,90,1\n{totals},900,10")
    assert [post.text for post in export.posts] == ["Hats"]
    assert [row.reason for row in export.skipped] == ["it is a totals row"]


def test_a_post_may_start_as_a_totals_row_does():
    assert texts("Text,Views\nTotal: what I spent,90") == ["Total: what I spent"]


def test_ads_are_named_by_their_first_headline_or_by_all_where_they_share_it():
    table = (
        "Campaign,Headline 2,Headline 1,Headline 1 position,Description 1,Impr.\n"
        "C,Now,Hats,--,D,10\nC,Warm,Socks,--,D,20\nC,Dry,Socks,--,D,30\n"
    )
    assert texts(table) == ["Hats", "Socks | Warm", "Socks | Dry"]
    assert 'passed over "Headline 2", "Campaign"' in notes(table)


@pytest.mark.parametrize("header", ["Campaign,Ad name", "Title,Description"])
def test_of_two_texts_the_one_that_tells_the_rows_apart_is_read(header):
    assert texts(f"{header},Views\nSale,Hats,10\nSale,Socks,20") == ["Hats", "Socks"]


def test_an_ads_name_comes_before_its_campaigns_where_the_rows_do_not_tell():
    assert texts("Campaign,Ad name,Views\nSale,Hats,10\nSALE,Hats,20") == ["Hats", "Hats"]


def test_an_id_that_different_texts_share_is_passed_over():
    table = "Campaign ID,Headline,Views\n71,Hats,10\n71,Socks,20"
    assert texts(table) == ["Hats", "Socks"]
    assert 'Passed over "Campaign ID"' in notes(table)


def test_an_empty_column_gives_way_to_the_next_of_its_kind():
    assert read("Text,Impressions,Reach,Reactions,Likes\nHi,--,90,,4") == [
        ("Hi", {"impressions": 90, "likes": 4})
    ]


def test_an_emails_opens_orders_revenue_and_unsubscribes_are_read():
    [(_, metrics)] = read(
        "Subject,Delivered,Total Opens,Unique Opens,Unique Placed Order,Placed Order Rate,"
        'Revenue,Unsubscribes,Order\nHi,900,500,300,4,0.4%,"$1,204.50",2,7'
    )
    assert metrics == {
        "impressions": 900,
        "opens": 300,
        "likes": 300,
        "conversions": 4,
        "revenue": 1204.5,
        "unsubscribes": 2,
    }


def test_a_conversion_may_be_shared_and_a_bad_side_metric_costs_no_row():
    assert read("Headline,Impr.,Conv.,Conv. value,New follows\nHi,900,2.50,ask 1,3") == [
        ("Hi", {"impressions": 900, "conversions": 2.5, "follows": 3})
    ]


@on_each_backend
def test_opens_that_were_stored_as_likes_alone_gain_their_name_and_count_once(store):
    loop = create_loop(store=store, now=Clock())
    file = export_file("Subject,Delivered,Opens\nHi,900,300")
    loop.import_posts(file, meanings={"Opens": "likes"}, platform="email")
    [before] = store.scan_items(limit=9)
    assert loop.import_posts(file).updated == 1
    [after] = store.scan_items(limit=9)
    assert after.aggregate.engagement_avg == before.aggregate.engagement_avg
    assert counted(loop) == (1, 900)


def test_a_column_can_be_one_of_the_loops_own_metrics():
    loop = create_loop(metrics=["demos"], now=Clock())
    file = export_file("Text,Views,Booked\nHi,900,2.5")
    assert loop.import_posts(file, meanings={"Booked": "demos"}).columns["Booked"] == "demos"
    assert totals_of(loop.store.scan_items(limit=9)[0].evidence) == {"views": 900, "demos": 2.5}
    assert loop.import_posts(file, meanings={"Booked": "demos"}).unchanged == 1


@pytest.mark.parametrize("heading", ["Day", "Reporting starts", "Week"])
def test_rows_by_day_are_summed_and_results_are_read_by_their_type(heading):
    table = BY_DAY.replace("Day", heading)
    assert read(table) == [
        ("Scarf", {"impressions": 1200, "clicks": 24, "conversions": 3}),
        ("Gloves", {"impressions": 300, "clicks": 6}),
    ]
    assert "3 rows make 2" in notes(table)


@pytest.mark.parametrize(
    ("views", "total"), [([5, 9, 2], 16), ([1, 2, 3], 6), (range(10, 100, 10), 90)]
)
def test_a_posts_days_are_summed_unless_they_are_plainly_running_totals(views, total):
    rows = "".join(f"311,Hi,2026-01-0{day},{n}\n" for day, n in enumerate(views, start=1))
    assert read(f"Post id,Text,Date,Views\n{rows}") == [("Hi", {"views": total})]


def test_a_text_that_was_posted_again_is_not_summed():
    assert texts("Text,Date,Views\nHi,2026-01-01,5\nHi,2026-01-08,6\nHi,2026-01-15,7") == ["Hi"] * 3


@on_each_backend
def test_days_that_were_imported_singly_count_once_when_they_are_summed(store):
    loop = create_loop(store=store, now=Clock())
    header, *rows = BY_DAY.splitlines()
    for row in rows:
        loop.import_posts(export_file(f"{header}\n{row}"), meanings={"Ad name": "text"})
    assert counted(loop) == (3, 1500)
    loop.import_posts(export_file(BY_DAY))
    assert counted(loop) == (2, 1500)
    assert loop.import_posts(export_file(BY_DAY)).unchanged == 2

    loop.import_posts(export_file(f"{BY_DAY}2026-01-07,Winter,Scarf,,,100,1"))
    assert counted(loop) == (2, 1600)


def test_ads_that_were_imported_under_their_campaigns_name_count_once(store):
    loop = create_loop(store=store, now=Clock())
    file = export_file("Campaign,Headline 1,Impr.,Clicks\nSale,Hats,100,1\nSale,Socks,200,2")
    loop.import_posts(file, meanings={"Campaign": "text"})
    assert "no longer count: 2" in loop.import_posts(file).notes[-1]
    assert counted(loop) == (2, 300)


SHARE = 7_400_000_000_000_000_001
ACTIVITY = f"https://www.linkedin.com/feed/update/urn:li:activity:{SHARE + (80 << 22)}"


@pytest.mark.parametrize(
    ("platform", "linked", "exported"),
    [
        ("linkedin", f"urn:li:share:{SHARE}", ACTIVITY),
        ("linkedin", f"urn:li:ugcPost:{SHARE}", str(SHARE)),
        ("facebook", "5100000000_6200000000000", "6200000000000"),
        ("facebook", "6200000000000", "5100000000_6200000000000"),
        ("bluesky", "at://did:plc:a/app.bsky.feed.post/3k", "https://bsky.app/profile/a.b/post/3k"),
    ],
)
def test_a_post_under_two_spellings_of_its_id_is_one_attempt(platform, linked, exported):
    loop = create_loop(now=Clock())
    [item] = loop.seed([{"content": "Hi"}])
    loop.ingest(item.id, platform, {"impressions": 50}, post_id=linked)
    file = export_file(f"Text,Post id,Impressions\nHi,{exported},90")
    loop.import_posts(file, platform=platform)
    assert loop.import_posts(file, platform=platform).unchanged == 1
    assert counted(loop) == (1, 90)


@pytest.mark.parametrize(("hours_apart", "expected"), [(0, (1, 90)), (24, (2, 140))])
@on_each_backend
def test_an_imported_activity_gives_way_to_its_own_share_only(store, hours_apart, expected):
    loop = create_loop(store=store, now=Clock())
    file = export_file(f"Text,Link,Impressions\nHi,{ACTIVITY},90")
    assert "cannot be polled" in " ".join(loop.import_posts(file).notes)
    [candidate] = store.scan_items(limit=9)
    share = f"urn:li:share:{SHARE + (hours_apart * 3_600_000 << 22)}"
    loop.ingest(candidate.item.id, "linkedin", {"impressions": 50}, post_id=share)
    loop.import_posts(file)
    assert counted(loop) == expected


def test_tribes_and_kinds_that_differ_only_in_case_are_named():
    assert '"Hook" and "hook" are two kinds' in notes("Text,Kind,Views\nA,hook,1\nB,Hook,2")


@pytest.mark.parametrize(
    ("start", "filler", "message"),
    [("Text,Views", ",a", "columns"), ("Text,Views\n", "\n", "blank")],
)
def test_a_file_of_endless_columns_or_blank_rows_is_refused(start, filler, message):
    with pytest.raises(ValidationError, match=message):
        export_of(f"{start}{filler * 60_000}\nHi,5")


def test_any_number_of_blank_rows_may_follow_a_table():
    assert texts("Text,Views\nHi,5\n" + ",\n" * 200_000) == ["Hi"]
