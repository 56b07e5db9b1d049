"""The user's own metrics, by every way in."""

import os
from pathlib import Path

import pytest

from semantic_loop import ValidationError, create_loop
from semantic_loop_functions import ingest
from tests.cli.test_mcp import call
from tests.support.backends import on_each_backend
from tests.support.cli import run_cli
from tests.support.functions import serve
from tests.support.jobs import chosen, repeat, rows, seeded, send
from tests.support.senders import SETTINGS, signed

OWN = {"metrics": ["resolved", "cost_usd"], "objective": {"resolved": 1, "cost_usd": -20}}


def by_library(loop, metrics):
    try:
        loop.ingest("a", "chat", metrics)
    except ValidationError as error:
        return str(error)


def by_http(loop, metrics):
    body = {"itemId": "a", "platform": "chat", "metrics": metrics}
    return serve(loop, ingest.function).post("/ingest", json=body).text


def by_http_batch(loop, metrics):
    body = {"outcomes": [{"itemId": "a", "platform": "chat", "metrics": metrics}]}
    return serve(loop, ingest.function).post("/ingest", json=body).text


def by_mcp(loop, metrics):
    return call(loop, "ingest", itemId="a", platform="chat", metrics=metrics).content[0].text


def by_webhook(loop, metrics, batch=False):
    """For a post that is not linked yet, so that the outcome would have to wait."""
    os.environ.update(SETTINGS)
    outcome = {"platform": "chat", "postId": str(metrics), "metrics": metrics}
    try:
        answer = loop.receive("generic", *signed("generic", [outcome] if batch else outcome))
    except ValidationError as error:
        answer = error
    loop.link("chat", str(metrics), item_id="a")
    return str(answer)


def by_webhook_batch(loop, metrics):
    return by_webhook(loop, metrics, batch=True)


@pytest.mark.parametrize(
    "way", [by_library, by_http, by_http_batch, by_mcp, by_webhook, by_webhook_batch]
)
def test_a_declared_metric_counts_in_either_spelling_and_a_misspelt_one_is_refused(way):
    loop, _ = seeded("a", **OWN)

    way(loop, {"resolved": 1, "cost_usd": 0.25})
    way(loop, {"costUsd": 0.5, "watchSeconds": 3})

    assert "did you mean resolved?" in way(loop, {"resolvd": 1})
    assert "did you mean likes?" in way(loop, {"likse": 1})
    assert "both of its spellings" in way(loop, {"costUsd": 1, "cost_usd": 2})
    assert rows(loop)["a"].counts == {"cost_usd": 0.75, "resolved": 1, "watch_seconds": 3}


def test_own_metrics_survive_waiting_for_a_link_and_being_scored_anew(store):
    loop, clock = seeded("a", store, **OWN)
    by_webhook(loop, {"resolved": 1, "costUsd": 0.25, "revenue": 9})

    changed = create_loop(OWN, store=store, now=clock, objective={"cost_usd": -1})

    assert changed.learn().counts["outcomes_restated"] == 1
    assert rows(changed)["a"].counts == {"cost_usd": 0.25, "resolved": 1, "revenue": 9}


def test_the_command_line_takes_the_metrics_that_the_definition_declares(database_url):
    os.environ["DATABASE_URL"] = database_url
    Path("semantic-loop.toml").write_text('[tribes."help/*"]\nmetrics = ["cost_usd"]')
    loop, _ = seeded("a", database_url, "help/en")
    command = ("ingest", "--item", "a", "--platform", "chat")

    with loop:
        assert run_cli(*command, "costUsd=0.5", "opens=2").code == 0
        assert "did you mean cost_usd?" in run_cli(*command, "cost_us=1").err
        assert rows(loop)["a"].counts == {"cost_usd": 0.5, "opens": 2}


@pytest.mark.parametrize("name", ["counts", "copy", "json", "model_config", "ARPU", "day_7"])
@on_each_backend
def test_any_well_formed_name_may_be_declared(store, name):
    loop, _ = seeded("a", store, metrics=[name], objective={name: 1})

    loop.ingest("a", "x", {name: 2}, id="o")

    assert loop.ingest("a", "x", id="o").outcome.metrics.counts() == {name: 2}
    assert rows(loop)["a"].counts == {name: 2}


@pytest.mark.parametrize("count", [-1, float("nan"), float("inf"), True, "many", [1], 1e16])
def test_an_own_metric_must_be_a_count(count):
    assert "cost_usd" in by_library(seeded("a", **OWN)[0], {"cost_usd": count})


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"objective": {"resolved": 1}}, "declare it in `metrics`"),
        ({"objective": {"clicks": 0}}, "other than zero"),
        ({"objective": {"clicks": float("nan")}}, "plain number"),
        ({"guardrails": {"unsubscribe": {"max": 0.1}}}, "did you mean unsubscribes"),
        ({"guardrails": {"clicks": {}}}, "give a limit"),
        ({"guardrails": {"clicks": {"min": 2, "max": 1}}}, "no item could pass"),
        ({"guardrails": {"avg_watch_seconds": {"min": 5}}}, "on watch_seconds"),
        ({"metrics": ["a,b"]}, "metrics"),
        ({"metrics": ["cost_usd", "costUsd"]}, "two spellings"),
        ({"metrics": ["watchSeconds"]}, "two spellings"),
        ({"tribes": {"web/*": {"objective": {"clics": 1}}}}, "web/*.objective: clics"),
        ({"tribes": {"web/*": {"learning": {"keep_picks_days": 5}}}}, "whole loop"),
    ],
)
def test_settings_that_cannot_work_are_refused_with_the_cure(settings, message):
    with pytest.raises(ValidationError) as refusal:
        create_loop(settings)

    assert message in str(refusal.value)


@pytest.mark.parametrize(
    ("objective", "better", "worse", "rates"),
    [
        (
            {"clicks": 1, "unsubscribes": -10},
            {"views": 1000, "clicks": 40, "unsubscribes": 1},
            {"views": 1000, "clicks": 60, "unsubscribes": 8},
            (0.03, -0.02),
        ),
        ({"cost_usd": -1}, {"cost_usd": 0.01}, {"cost_usd": 0.03}, (-0.01, -0.03)),
        (
            {"revenue": 1},
            {"views": 100, "revenue": 450.5},
            {"views": 100, "revenue": 200},
            (4.505, 2),
        ),
        ({"opens": 1}, {"views": 500, "opens": 200}, {"views": 500, "opens": 100}, (0.4, 0.2)),
        ({"follows": 1}, {"follows": 9}, {"follows": 3}, (9, 3)),
    ],
    ids=["a negative weight", "a cost alone", "revenue", "opens", "follows"],
)
def test_the_objective_is_earned_and_reported_in_its_own_terms(objective, better, worse, rates):
    loop, _ = seeded(metrics=["cost_usd"], objective=objective)
    repeat(loop, "a", 60, **worse)
    repeat(loop, "b", 60, **better)

    assert chosen(loop) == loop.report().winner == "b"
    assert [row.rate for row in loop.report().items] == pytest.approx(rates, rel=0.2)


def test_a_rare_act_of_great_weight_counts_in_full_in_an_evaluation():
    loop, _ = seeded("a", objective={"opens": 1, "unsubscribes": -20})
    acts = [{"opens": 1}] * 20 + [{"unsubscribes": 1}] + [{}] * 19
    send(loop, [{"pick_id": loop.select().id, "metrics": {"views": 1} | each} for each in acts])

    assert loop.evaluate("loop").estimate == pytest.approx(0, abs=1e-9)
