"""The decision rule and the curve of late events, on cases worked by hand."""

import math

import pytest

from semantic_loop.policies.adaptive import knowledge_gradient
from semantic_loop.policies.adaptive.beliefs import Belief, ItemBelief
from semantic_loop.policies.adaptive.knowledge_gradient import expected_excess, values
from semantic_loop.policies.adaptive.maturity import event_maturity, mean_delay


@pytest.fixture
def _a_hundred_picks_to_come(monkeypatch):
    monkeypatch.setattr(knowledge_gradient, "picks_to_come", lambda *_: 100)
    monkeypatch.setattr(knowledge_gradient, "RUN", 0.5)
    monkeypatch.setattr(knowledge_gradient, "LONGEST_RUN", 2)


def belief(*items):
    """Of ratios and shapes, with a known level at which a try brings one event."""
    return Belief([ItemBelief(*item, 0, 0, None, 0, 0, 0, 0, 0) for item in items], 0, 1)


@pytest.mark.parametrize(
    ("gap", "sd", "expected"),
    [(0, 1, 0.398942), (1, 1, 0.241971 - 0.158655), (4, 2, 2 * 0.008491), (9, 1, 0), (0, 0, 0)],
)
def test_the_expected_excess_is_the_normal_loss_function(gap, sd, expected):
    assert expected_excess(gap, sd) == pytest.approx(expected, abs=2e-6)


@pytest.mark.usefixtures("_a_hundred_picks_to_come")
def test_a_doubtful_item_is_worth_its_estimate_and_its_share_of_what_a_run_would_teach():
    # Four tries double what is known, so the run is min(0.5·√(100·4), 2·4) = 8 tries. It moves
    # the log rate by (1/4) / √(1/4 + 1/8) = 0.40825. With the leader one such deviation ahead,
    # the gain is 0.40825 · 0.083315, on each of 100 picks, shared among the 8.
    leader = math.exp(0.40825)

    found = values(belief((1, 4), (leader, 1e9)), [0, 0], [0, 1])

    assert found == pytest.approx({0: 1 + 0.034013 * 100 / 8, 1: leader}, rel=1e-4)


@pytest.mark.usefixtures("_a_hundred_picks_to_come")
def test_pending_picks_count_as_tries_already_made():
    # In a tie, with 4 events and 12 pending: a run of 0.5·√(100·16) = 20, which moves the log
    # rate by (1/16) / √(1/16 + 1/20) = 0.18634.
    found = values(belief((1, 4), (1, 1e9)), [12, 0], [0, 1])

    assert found[0] == pytest.approx(1 + 0.18634 * 0.398942 * 100 / 20, rel=1e-4)


def test_half_of_the_events_are_in_after_the_mean_delay_times_log_two():
    assert event_maturity(math.log(2) / 4, 1 / 4) == pytest.approx(0.5)
    assert event_maturity(3, 1) == pytest.approx(0.950213)


def test_the_mean_delay_allows_for_the_long_ones_that_have_had_no_time_to_show():
    # Of delays with a mean of one day, those within a day average 1 − 1/(e − 1) = 0.418.
    assert mean_delay(2000, 0.418, [1], [1]) == pytest.approx(1, rel=0.15)
    assert mean_delay(2000, 0.418, [100], [1]) == pytest.approx(0.418, rel=0.2)


@pytest.mark.parametrize("rounding", [-1e-15, 0, 1e-15])
def test_a_delay_of_one_second_is_the_same_however_its_sum_was_rounded(rounding):
    second = 1 / 86_400
    assert mean_delay(3, second * (1 + rounding), [second, 2 * second], [40, 2]) == second
