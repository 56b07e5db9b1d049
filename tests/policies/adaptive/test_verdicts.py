import math
from statistics import NormalDist

import numpy as np
import pytest

from semantic_loop.models.config import LoopConfig
from semantic_loop.policies.adaptive.estimates import chances_of_best, estimate_items, own_log_rates
from semantic_loop.policies.adaptive.posterior import infer
from semantic_loop.policies.adaptive.priors import Priors
from semantic_loop.policies.adaptive.table import tabulate
from tests.support.clock import START
from tests.support.evidence import LIKES, candidate, result, silence


def verdicts(priors=None, **histories):
    pool = [candidate(name, results) for name, results in histories.items()]
    return estimate_items(pool, priors or Priors(), LIKES, START)


def posts(count, likes, views=1000, **fields):
    return [result(views=views, likes=likes, **fields)] * count


def test_with_a_known_level_the_update_is_the_gamma_poisson_one_worked_by_hand():
    # Gamma(4, 4), and 3 likes where 2 were expected, give Gamma(7, 6).
    priors = Priors(
        variance=0.25, noise={"count|social": 0}, levels={"count|social": (math.log(2), 0.01)}
    )
    table = tabulate([candidate("a", [result(likes=3)]).evidence, {}], LIKES, START, {})
    belief = infer(table, np.zeros(2), priors)
    assert belief.shape == pytest.approx([7, 4], rel=0.03)
    assert belief.ratio == pytest.approx([7 / 6, 1], rel=0.02)


def test_one_huge_post_is_less_sure_than_many_small_ones_with_the_same_totals():
    found = verdicts(one=posts(1, 1500, views=50_000), many=posts(50, 30))
    one, many = (found[name].high - found[name].low for name in ("one", "many"))
    assert one > 2.5 * many


def test_the_noise_between_posts_is_found_when_their_sizes_differ_widely():
    luck = np.random.default_rng(0)

    def post(views):
        return result(views=views, likes=luck.binomial(views, 0.03 * luck.gamma(10, 0.1)))

    evidence = [candidate(str(n), [post(2000), post(50_000)]).evidence for n in range(300)]
    belief = infer(tabulate(evidence, LIKES, START, {}), np.zeros(300), Priors())
    assert belief.noises[0].overdispersion == pytest.approx(0.1, rel=0.3)


def test_posts_that_scatter_widen_the_interval():
    calm = verdicts(a=posts(10, 290, 10_000) + posts(10, 310, 10_000))["a"]
    wild = verdicts(a=posts(10, 100, 10_000) + posts(10, 500, 10_000))["a"]
    assert calm.rate == pytest.approx(wild.rate, rel=0.02)
    assert wild.high - wild.low > 3 * (calm.high - calm.low)


def test_a_platform_where_everything_scores_higher_flatters_nobody():
    found = verdicts(
        flattered=posts(20, 200, platform="easy") + posts(2, 20, platform="hard"),
        better=posts(2, 300, platform="easy") + posts(21, 30, platform="hard"),
    )
    assert found["better"].rate / found["flattered"].rate == pytest.approx(1.5, rel=0.1)
    assert found["better"].rate == pytest.approx(0.03, rel=0.05)


def test_items_that_share_no_platform_are_not_ranked():
    found = verdicts(a=posts(30, 200, platform="easy"), b=posts(30, 20, platform="hard"))
    assert found["a"].p_best == pytest.approx(0.5, abs=0.05)


def test_recent_results_outweigh_more_numerous_old_ones():
    found = verdicts(
        faded=posts(200, 60, days_ago=400) + posts(10, 20),
        risen=posts(200, 20, days_ago=400) + posts(10, 60),
    )
    assert found["risen"].winner


def test_posts_from_two_years_ago_still_give_a_warm_start():
    found = verdicts(good=posts(20, 60, days_ago=730), poor=posts(20, 20, days_ago=730))
    assert 0.8 < found["good"].p_best < 0.999


@pytest.mark.parametrize("days_ahead", [200, 2_000_000])
def test_a_date_in_the_future_counts_no_more_than_today(days_ahead):
    dated = verdicts(a=posts(10, 20) + posts(1, 90, days_ago=-days_ahead))["a"]
    today = verdicts(a=posts(10, 20) + posts(1, 90))["a"]
    assert dated.rate == pytest.approx(today.rate)


@pytest.mark.parametrize(
    "success", [result(score=1), result(likes=1), result(views=1, likes=1), result(score=0.8)]
)
def test_silence_counts_as_nothing_when_only_successes_are_reported(success):
    found = verdicts(
        rarely=[success] * 40 + [silence()] * 360, often=[success] * 40 + [silence()] * 40
    )
    assert found["often"].winner
    assert found["often"].rate / found["rarely"].rate == pytest.approx(5, rel=0.2)


def test_an_outcome_with_no_metrics_counts_against_one_with_a_click():
    click, nothing = result(likes=1), result()
    found = verdicts(good=[click] * 30 + [nothing] * 20, poor=[click] * 5 + [nothing] * 45)
    assert found["good"].low > found["poor"].high


def test_the_chance_of_being_best_among_thousands_agrees_with_drawing_from_the_posterior():
    histories = {"star": posts(30, 50), **{f"usual {n}": posts(2, 20) for n in range(40)}}
    histories |= {f"new {n}": [] for n in range(2000)}
    table = tabulate([candidate(*pair).evidence for pair in histories.items()], LIKES, START, {})
    belief = infer(table, np.zeros(len(histories)), Priors())
    draws = np.random.default_rng(0).gamma(belief.shape, size=(1000, len(histories)))
    share = np.mean((draws * belief.ratio / belief.shape).argmax(axis=1) == 0)

    assert 0.2 < share < 0.9
    assert verdicts(**histories)["star"].p_best == pytest.approx(share, abs=0.1)


def test_early_counts_are_used_only_while_there_is_nothing_else():
    def early(likes):
        return [result(likes=likes, signal={"provisional": True, "post_id": "p"})] * 5

    assert verdicts(a=early(50), b=early(5))["a"].p_best > 0.9
    mixed = verdicts(a=posts(5, 20) + early(50), b=posts(5, 20) + early(5))
    assert mixed["a"].rate == mixed["b"].rate


def test_evidence_of_another_objective_is_ignored():
    stale = candidate("a", posts(5, 20), config=LoopConfig())
    assert estimate_items([stale], Priors(), LIKES, START)["a"].exposures == 0


@pytest.mark.parametrize(
    "history",
    [
        posts(3, 0),
        posts(3, 1e15, views=1),
        posts(3, 1, views=1e15),
        posts(3, 1e-300),
        [result(score=1)] * 500,
        [result(score=0)] * 500,
        [silence()] * 3,
        [result(score=1, signal={"weight": 0})],
        [result(views=9, likes=1, platform=f"p{n}") for n in range(40)],
    ],
)
@pytest.mark.filterwarnings("error")
def test_extreme_histories_give_finite_ordered_verdicts(history):
    found = verdicts(extreme=history, plain=posts(2, 20), untried=[]).values()
    alone = verdicts(extreme=history).values()
    assert all(
        0 <= v.low <= v.rate <= v.high < math.inf and v.low < v.high for v in [*found, *alone]
    )
    assert sum(v.p_best for v in found) == pytest.approx(1)


def test_a_loser_must_have_been_tried_several_times():
    found = verdicts(best=posts(30, 90), often=posts(30, 10), once=posts(1, 10))
    assert [name for name, verdict in found.items() if verdict.loser] == ["often"]


def test_the_chance_of_being_best_matches_the_closed_form_for_two():
    chances = chances_of_best(np.array([0.3, 0.0]), np.array([0.01, 0.5]))
    assert chances[0] == pytest.approx(NormalDist().cdf(0.3 / math.hypot(0.01, 0.5)), abs=0.003)


def test_an_items_own_rate_ignores_its_text_and_its_age():
    pool = [
        candidate("a", posts(20, 60, days_ago=900), prior_log_mean=-1),
        candidate("b", posts(20, 30, days_ago=900), prior_log_mean=1),
        candidate("untried"),
    ]
    rates = own_log_rates(pool, LIKES)
    assert rates.keys() == {"a", "b"}
    assert rates["a"][0] - rates["b"][0] == pytest.approx(math.log(2), abs=0.01)


@pytest.mark.parametrize("unsubscribes", [40, 200])  # A net gain, and a net loss.
def test_an_interval_allows_for_the_chance_in_a_heavy_loss(unsubscribes):
    config = LoopConfig(objective={"opens": 1, "unsubscribes": -20})

    def mailed(name, **counts):
        share = result(impressions=5000, opens=1500, signal={"pick_size": 5000}, **counts)
        return candidate(name, [share] * 8, config)

    pool = [mailed("rash", unsubscribes=unsubscribes), mailed("calm", unsubscribes=2)]
    rash = estimate_items(pool, Priors(), config, START)["rash"]

    standard_error = math.sqrt(8 * (1500 + 20**2 * unsubscribes)) / 40_000
    assert rash.high - rash.low == pytest.approx(2 * 1.645 * standard_error, rel=0.15)


def test_late_acts_join_the_same_views_in_whatever_order_a_store_gives_its_cells():
    views = [*posts(10, 30, views=400), *posts(40, 10, views=100)]
    item = candidate("a", [*views, result(likes=5, signal={"pick_id": "pick"})])
    backward = dict(reversed(item.evidence.items()))

    one, other = (tabulate([cells], LIKES, START, {}) for cells in (item.evidence, backward))

    assert sorted(one.reward) == sorted(other.reward) == [305, 400]
