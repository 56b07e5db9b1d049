"""One database for several teams."""

from pathlib import Path

import pytest

from semantic_loop import ValidationError, create_loop
from semantic_loop.models.config import LoopConfig
from semantic_loop.wiring.factory import configured_loop
from tests.core.test_fitting import statement_over_question
from tests.support.backends import on_each_backend
from tests.support.headlines import run_tests
from tests.support.jobs import CLICKS, chosen, repeat, rows, seeded

TEAMS = {"web/*": {"objective": CLICKS}, "social/*": {"objective": {"likes": 1}}}
TOML = """
metrics = ["cost_usd"]
objective = { likes = 1, cost_usd = -20 }
guardrails = { unsubscribes = { max = 0.01 } }
selection = { holdout = 0.2 }

[tribes."web/*"]
objective = { clicks = 1, watchSeconds = -0.5 }
guardrails = {}
selection = { reward_window_hours = 2 }
learning = { half_life_days = 7 }
"""


def two_teams(store="memory"):
    loop, _ = seeded("", store, tribes=TEAMS)
    for tribe in ("web/home", "social/x"):
        loop.seed({"id": f"{tribe} {n}", "content": n, "tribe": tribe} for n in ("one", "two"))
        repeat(loop, f"{tribe} one", 10, views=1000, clicks=60, likes=10)
        repeat(loop, f"{tribe} two", 10, views=1000, clicks=10, likes=40)
    return loop


@on_each_backend
def test_each_team_is_served_and_reported_by_its_own_objective_after_a_learn(store):
    loop = two_teams(store)

    run = loop.learn()

    assert run.problems == loop.report().warnings == ()
    assert "outcomes_restated" not in run.counts
    for tribe, best, rate in (("web/home", "one", 0.06), ("social/x", "two", 0.04)):
        assert chosen(loop, tribe=tribe) == loop.report(tribe).winner == f"{tribe} {best}"
        assert loop.report(tribe).items[0].rate == pytest.approx(rate, rel=0.15)


def test_a_select_that_names_no_tribe_takes_the_only_ones_settings_or_is_refused():
    loop = two_teams()
    with pytest.raises(ValidationError, match="tribe: name one"):
        loop.select()

    loop.archive(["social/x one", "social/x two"])

    assert (chosen(loop), loop.select().degraded) == ("web/home one", None)


def test_an_item_that_moves_to_another_pattern_is_scored_anew(store):
    loop = two_teams(store)

    loop.seed([{"id": "web/home one", "content": "one", "tribe": "social/x"}])

    assert loop.learn().counts["outcomes_restated"] == 10
    assert rows(loop, "social/x")["web/home one"].rate == pytest.approx(0.01, rel=0.25)
    assert loop.report().warnings == ()


def test_a_program_that_lacks_the_patterns_does_not_undo_them():
    loop = two_teams()

    [problem] = create_loop(store=loop.store).learn().problems

    assert "`tribes`" in problem
    assert loop.report("web/home").winner == "web/home one"


@on_each_backend
def test_wording_learned_under_one_pattern_is_neither_used_nor_shown_under_another(store):
    loop, _ = seeded("", store, tribes={"t*": {}, "social/*": {}})
    run_tests(loop, 15, pool_by="tribe")
    loop.learn()

    assert statement_over_question(loop, "t new") > 1.2
    assert loop.playbook(tribe="t new").live
    for tribe in ("social/x", "under none"):
        assert statement_over_question(loop, tribe) == 1
        assert not loop.playbook(tribe=tribe).frameworks


@pytest.mark.parametrize(
    ("tribe", "pattern"),
    [
        ("web/home", "web/home"),
        ("web/shop/a", "web/shop/*"),
        ("web/x", "web/*"),
        ("Web/x", "*"),
        ("[a]?", "[a]?"),
        ("ab", "*"),
    ],
)
def test_the_most_specific_pattern_applies_and_only_a_star_is_special(tribe, pattern):
    patterns = ["*", "web/*", "web/home", "web/shop/*", "[a]?"]
    assert LoopConfig(tribes={key: {} for key in patterns}).pattern_of(tribe) == pattern


def test_a_definition_file_lays_a_patterns_settings_over_the_loops_and_survives_json():
    Path("semantic-loop.toml").write_text(TOML)
    written = configured_loop(fallback_store="memory").config

    for config in (written, create_loop(written.to_json()).config):
        web, other = config.for_tribe("web/home"), config.for_tribe("mail")
        assert web.objective.counts() == {"clicks": 1, "watch_seconds": -0.5}
        assert other.objective.counts() == {"likes": 1, "cost_usd": -20}
        assert (web.guardrails, other.guardrails["unsubscribes"].max) == ({}, 0.01)
        assert (web.selection.holdout, web.selection.reward_window_hours) == (0.2, 2)
        assert (web.learning.half_life_days, other.learning.half_life_days) == (7, 30)
        assert config.to_json() == written.to_json()
