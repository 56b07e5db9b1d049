"""What the page says."""

import pytest

from semantic_loop import create_loop
from semantic_loop.models.estimates import Lift
from semantic_loop_functions.report_page import answers
from semantic_loop_functions.report_page.charts import Axis
from semantic_loop_functions.report_page.pages import pick_page, report_page
from semantic_loop_functions.report_page.standings import standings
from semantic_loop_functions.report_page.units import plain_counts
from tests.support.headlines import run_tests
from tests.support.reports import MARKUP, Page, campaign, loop_that_says, teams


def page_of(loop, **scope):
    return Page(report_page(loop.overview(**scope)))


def test_a_running_loop_answers_each_question():
    page = page_of(campaign(days=5)[0])

    assert "Winning Clear winner A strong hook >99% chance that it is the best of 3." in page[""]
    assert "Clicks per view" in page["winning"]
    assert "This is an estimate, not a measurement" in page["earned"]
    assert "mail · just now Arriving" in page["arriving"]
    assert "It has the best estimate." in page["picks"]
    assert "A strong hook" in page["traffic"]


def test_a_spent_post_is_not_said_to_be_winning():
    loop = create_loop()
    loop.seed({"id": name, "content": f"Post {name}", "single_use": True} for name in "ab")
    loop.ingest("a", "x", {"views": 900, "likes": 40}, post_id="1")

    page = page_of(loop)[""]

    assert "Did best Too close to call Post a" in page
    assert "It has had its one use, so it will not be offered again." in page


def test_a_holdout_turns_the_estimate_into_a_measurement():
    page = page_of(campaign(selection={"holdout": 0.3})[0])

    assert "This is measured" in page["earned"]
    assert "estimate" not in page["earned"]


@pytest.mark.parametrize(
    ("low", "estimate", "high", "said"),
    [
        (0.1, 0.2, 0.3, ("Measured", "+20%", "good")),
        (-0.1, 0.2, 0.5, ("Measured, not yet proven", "+20%", "plain")),
        (-0.3, -0.2, -0.1, ("Measured", "−20%", "warning")),
    ],
)
def test_a_lift_is_good_news_only_when_its_whole_range_is(low, estimate, high, said):
    lift = Lift(estimate=estimate, low=low, high=high, policy_attempts=9, holdout_attempts=9)

    answer = answers.earned(create_loop(store="memory").overview().replace(lift=lift))

    assert (answer.label, answer.headline, answer.tone) == said


def test_one_result_declares_no_winner_and_no_lift():
    page = page_of(campaign(days=1, posts=1)[0])

    assert "Too close to call" in page[""]
    assert "Too early to say" in page["earned"]
    assert page["winning"].index("1 result") < page["winning"].index("Untried")


def test_tribes_without_a_winner_are_not_badged_as_having_one():
    loop, _ = campaign(days=0)
    loop.seed([{"content": "Hello", "tribe": "others"}])

    assert "Winning No clear winner yet" in page_of(loop)[""]


def test_results_that_stop_are_noticed_even_while_another_tribes_arrive():
    loop, clock = campaign(days=1)
    clock.advance(days=40)
    assert "Last result Quiet 40 days ago" in page_of(loop)[""]

    (other,) = loop.seed([{"content": "Hello", "tribe": "others"}])
    loop.ingest(other.id, "chat", {"clicks": 1})

    assert "Last result Arriving Just now" in page_of(loop)[""]
    assert "Last result Quiet 40 days ago" in page_of(loop, tribe="founders")[""]
    assert "chat" not in page_of(loop, tribe="founders")["arriving"]


def test_each_figure_says_its_span():
    page = page_of(campaign(days=9)[0], days=7)

    assert "What is winning All time" in page["winning"]
    assert "has earned Latest 5,000 picks" in page["earned"]
    assert "How traffic moved Last 7 days" in page["traffic"]
    assert "42 results and 42 picks in the last 7 days" in page[""]


@pytest.mark.parametrize("shared", ["word " * 80, "x" * 199, "字" * 400])
def test_texts_that_begin_alike_can_be_told_apart(shared):
    loop = create_loop(store="memory")
    ends = ("", "red" + " tail" * 90, "blue" + " tail" * 90)
    for item in loop.seed([{"content": shared + end} for end in ends]):
        loop.ingest(item.id, "x", {"views": 100, "clicks": 5})
    loop.select_many(count=3)

    page = page_of(loop)

    for section in ("winning", "traffic", "picks"):
        assert "red" in page[section].replace("shared", "")
        assert "blue" in page[section]


def test_items_with_one_text_show_their_ids():
    loop = create_loop(store="memory")
    loop.seed([{"id": model, "content": "Be brief"} for model in ("small-model", "large-model")])

    assert "Be brief · id large-model" in page_of(loop)["winning"]


def test_a_first_pick_among_untried_items_is_no_best_bet():
    loop = create_loop(store="memory")
    loop.seed([{"content": f"Hook {n}"} for n in range(5)])
    loop.select()

    page = page_of(loop)

    assert "None of the 5 items has a result yet, so any may be best. First try" in page["picks"]
    assert all(f"Hook {n} Untried" in page["winning"] for n in range(5))


def test_an_empty_loop_says_what_to_do_next():
    loop = create_loop(store="memory")
    assert "semantic-loop seed FILE" in page_of(loop)["winning"]

    loop.seed([{"content": "Hello"}])

    assert "semantic-loop ingest" in page_of(loop)["winning"]
    assert "Check the spelling" in page_of(loop, tribe="typo")["winning"]


@pytest.mark.parametrize(
    ("objective", "metrics", "rate", "said"),
    [
        ({"clicks": 1}, {"views": 100_000, "clicks": 120}, 0.0012, "Clicks per view 0.12%"),
        ({"likes": 1}, {"likes": 1200}, 1200, "Likes per post 1,200"),
        ("engagement", {}, 0.5, "Score 0.50"),
    ],
)
def test_a_rate_is_shown_in_its_own_unit(objective, metrics, rate, said):
    loop = create_loop(store="memory", objective=objective)
    (item,) = loop.seed([{"content": "Hello"}])
    for _ in range(20):
        loop.ingest(item.id, "x", metrics, engagement_score=None if metrics else rate)

    (standing,) = standings(loop.overview())

    assert f"{standing.shared_unit.name} {standing.shared_unit.figure(rate)}" == said


def test_the_real_click_rate_stands_beside_engagement():
    ranking = page_of(teams(), tribe="web")["winning"]

    assert "Engagement per view" in ranking
    assert "Vivid headline 30 results · 30,000 views · 975 clicks (3.25%)" in ranking


def test_one_posts_count_is_not_repeated_as_its_rate():
    loop = create_loop(store="memory")
    loop.ingest(loop.seed([{"content": "Hello"}])[0].id, "x", {"likes": 1098})

    assert [*plain_counts(loop.report().items[0])] == ["1,098 likes"]


def test_each_tribe_is_shown_in_its_own_objective_and_money_is_no_percentage():
    loop = teams()
    units = {each.tribe: each.unit(each.items[0]) for each in standings(loop.overview())}

    assert (units["shop"].name, units["shop"].figure(0.42)) == ("Revenue per view", "0.42")
    assert units["bot"].name == "Reward per result"
    assert "revenue 12,622.50 (0.421 per view)" in page_of(loop, tribe="shop")["winning"]
    assert "Reward is resolved − 20 × cost_usd." in page_of(loop, tribe="bot")["winning"]


def test_rows_that_were_measured_differently_say_how_and_share_no_axis():
    page = page_of(teams(), tribe="social")

    assert "Engagement per view on instagram" in page["winning"]
    assert "Engagement per post on x" in page["winning"]
    assert "circle" not in {tag for tag, _ in page.tags}


def test_an_item_past_a_guardrail_is_marked_and_does_not_lead():
    loop = teams()
    page = page_of(loop, tribe="bot")

    assert "Rash prompt Held back" in page["winning"]
    assert "escalated is 0.5, above its limit of 0.05" in page["winning"]
    assert "Sound prompt >99% chance that it is the best of the 2 not held back" in page[""]

    loop.archive([row.item_id for row in loop.report(tribe="bot").items if not row.guardrail])

    assert "Winning Held back Nothing yet" in page_of(loop, tribe="bot")[""]


def test_a_loss_lies_left_of_zero():
    page = page_of(teams(), tribe="bot")
    sound, costly, _ = (float(at["cx"][:-1]) for tag, at in page.tags if tag == "circle")

    assert 0 < costly < sound
    assert "−0." in page["winning"]


def test_warnings_come_before_the_answers_as_text():
    warnings = tuple(f"number {n} of {MARKUP}" for n in range(5))

    page = Page(report_page(teams().overview().replace(warnings=warnings)))

    assert page[""].index(f"Number 4 of {MARKUP}.") < page[""].index("Earned over random")
    assert not {"script", "img"} & {tag for tag, _ in page.tags}


def test_a_claim_that_holds_across_tribes_is_shown_once():
    loop = create_loop(store="memory")
    run_tests(loop, 30, pool_by="tribe")
    loop.learn()

    page = page_of(loop)

    assert page["playbook"].count("Questions earn less engagement") == 1
    assert "And 17 more tribes" in page["winning"]


def test_users_text_stays_text():
    loop = loop_that_says(MARKUP)
    loop.seed([{"content": MARKUP, "tribe": f"{n} {MARKUP}"} for n in range(4)])

    one, many = page_of(loop, tribe=MARKUP, kind=MARKUP), page_of(loop)
    pick = Page(pick_page(loop.overview().picks[0]))

    for page in (one, many, pick):
        assert not {"script", "img"} & {tag for tag, _ in page.tags}
        assert f"winner {MARKUP}" in page[""]
    assert f"child {MARKUP} From “winner {MARKUP}”" in one["variants"]
    assert f"asked {MARKUP}" in one["gaps"]


@pytest.mark.parametrize("tribes", [1, 1400])
def test_the_page_stays_small_with_ten_thousand_long_items(tribes):
    overview = campaign(days=2)[0].overview()
    item = overview.items[0].replace(content="word " * 4000)
    names = [f"tribe {number}" for number in range(tribes)]
    items = [item.replace(item_id=str(n), tribe=names[n % tribes]) for n in range(10_000)]

    html = report_page(overview.replace(items=items, tribes=names))

    assert len(html.encode()) < 120_000
    assert ("And 9,950 more items" if tribes == 1 else "And 1,387 more tribes") in html


def test_a_saved_page_refers_to_nothing_outside_itself():
    page = Page(report_page(campaign(days=2)[0].overview()))

    links = [attrs[name] for _, attrs in page.tags for name in {"href", "src"} & attrs.keys()]
    assert {link[0] for link in links if link != "data:,"} == {"#"}
    assert "form" not in {tag for tag, _ in page.tags}


def test_an_axis_ends_on_a_round_number():
    assert Axis.reaching(0.043).ticks == pytest.approx([0, 0.01, 0.02, 0.03, 0.04, 0.05])
    assert Axis.reaching(1, steps=2, whole=True).ticks == (0, 1)
    assert Axis.reaching(730).at(400) == 50
    assert Axis.reaching(0).at(0) == 0
    assert Axis.reaching(3, -1.5).ticks == (-2, -1, 0, 1, 2, 3)
    assert Axis.reaching(-1, -4).at(-1) == 75
