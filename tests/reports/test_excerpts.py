"""The overview of a loop that is too large to read whole."""

import pytest

from semantic_loop import create_loop
from semantic_loop.loop import context_of
from semantic_loop.models.picks import Quotas
from semantic_loop.reports import OverviewRequest, excerpts
from tests.support.console import Session
from tests.support.reports import Page

SIZES = {"large": 30, "busy": 4, "idle": 4}


@pytest.fixture
def loop(monkeypatch):
    monkeypatch.setattr(excerpts, "MAX_ITEMS", 8)
    monkeypatch.setattr(excerpts, "_SAMPLE", Quotas(leaders=2, tried_sample=3))
    loop = create_loop(store="memory")
    loop.seed(
        {"id": f"{tribe}{n}", "content": f"Text {n}", "tribe": tribe}
        for tribe, size in SIZES.items()
        for n in range(size)
    )
    loop.ingest_many(
        {"item_id": f"large{n}", "platform": "x", "metrics": {"views": 9000, "likes": likes}}
        for n, likes in [*enumerate([90] * 29 + [900])] * 4
    )
    loop.select(tribe="busy")
    return loop


def read(loop, *patterns, whole=False, **scope):
    return excerpts.read_excerpt(context_of(loop), OverviewRequest(**scope), patterns, whole=whole)


def test_it_reads_the_busiest_tribes_and_counts_all(loop):
    excerpt = read(loop)

    assert (excerpt.tribes, excerpt.sampled) == (("busy", "large"), ("large",))
    assert excerpt.sizes == SIZES
    assert sum(excerpt.traffic.results) == 120


def test_a_sample_holds_the_leader_and_declares_no_winner(loop):
    excerpt = read(loop, tribe="large")

    assert (excerpt.items[0].item_id, excerpt.winner) == ("large29", None)
    assert read(loop, tribe="large", whole=True).winner == "large29"


def test_tribes_that_fit_are_read_whole(loop):
    excerpt = read(loop, "busy", "id*")

    assert (len(excerpt.items), excerpt.sampled) == (8, ())


def test_tribes_with_no_active_item_are_not_given_the_earnings_of_others(loop):
    for turn in range(3):
        loop.ingest(None, "x", {"views": 9, "likes": turn}, pick_id=loop.select(tribe="busy").id)
    loop.archive([f"large{n}" for n in range(SIZES["large"])])

    assert "the log has 0" in read(loop, "large").estimated_lift_note


def test_the_page_says_what_it_left_out(loop):
    page = Page(Session(loop).get("tribe=large").text)

    assert "of the 30 items: the leaders, the most picked and a sample" in page[""]
    assert "Leader of a sample" in page[""]
    assert "Not worked out" in page["earned"]
