"""The classic policy against results recorded from the TypeScript library.

A case marked `quirk` records a doubtful result. Those that we depart from are listed here, and
the departure is tested where it is made.
"""

import json
from collections import Counter
from pathlib import Path
from random import Random

import pytest

import semantic_loop as sl
from semantic_loop.wiring.providers import make_critic
from tests.support.backends import on_each_backend
from tests.support.clock import START

VECTORS = json.loads((Path(__file__).parents[1] / "fixtures/classic_vectors.json").read_bytes())
DEPARTURES = {
    "zero views with impressions",
    "negative likes",
    "negative views",
    "lengths differ",
    "unparseable",
    "epsilon above one",
    "upper-case custom keyword",
    "decay above one",
    "same id twice",
    "late outcome",
    "engagement above one",
}


def cases(function):
    kept = [
        pytest.param(case["input"], case["expected"], id=case["name"])
        for case in VECTORS["functions"][function]["cases"]
        if not ("quirk" in case and case["name"] in DEPARTURES)
    ]
    return pytest.mark.parametrize(("given", "expected"), kept)


def close(expected):
    return pytest.approx(expected, abs=1e-9, rel=0)


def item(now=START, id="item", content="text"):
    names = {"id": id, "tribe": "t", "kind": "k", "content": content}
    return names | {"createdAt": now, "updatedAt": now}


def aggregate(fields, now=START):
    return {"itemId": "item", "updatedAt": now} | fields


def candidate(fields, now=START):
    return {
        "item": item(now, fields.get("id", "item")),
        "aggregate": aggregate(fields["aggregate"], now),
        "similarity": fields["similarity"],
    }


def test_the_defaults_are_the_same():
    ours = sl.DEFAULT_LOOP_CONFIG.to_json()

    for section, defaults in VECTORS["defaults"].items():
        assert {name: ours[section][name] for name in defaults} == defaults


@cases("deriveEngagementScore")
def test_engagement_score(given, expected):
    assert sl.derive_engagement_score(given["metrics"]) == close(expected)


@cases("cosineSimilarity")
def test_cosine_similarity(given, expected):
    assert sl.cosine_similarity(given["a"], given["b"]) == close(expected)


@cases("freshnessScore")
def test_freshness_score(given, expected):
    assert sl.freshness_score(**given) == close(expected)


@cases("explorationScore")
def test_exploration_score(given, expected):
    assert sl.exploration_score(given["attempts"]) == close(expected)


@cases("computeWeightedScore")
def test_weighted_score(given, expected):
    assert sl.compute_weighted_score(**given) == close(expected)


@cases("selectCandidate")
def test_selection(given, expected):
    draws = iter(given["randomDraws"])
    candidates = [candidate(fields, given["now"]) for fields in given["candidates"]]

    choice = sl.select_candidate(candidates, given["config"], lambda: next(draws), given["now"])

    assert len(given["randomDraws"]) - len(list(draws)) == expected["drawsUsed"]
    assert expected["selected"] == (
        choice
        and {
            "id": choice.candidate.item.id,
            "strategy": choice.strategy,
            "weightedScore": close(choice.weighted_score),
        }
    )


@cases("heuristicCritic")
def test_heuristic_critic(given, expected):
    options = {"provider": "heuristic"} | given.get("options", {})
    critic = make_critic(options, chat=None)
    outcome = {"id": "o", "itemId": "item", "platform": "x", "occurredAt": START}

    result = critic.score(
        {
            "item": item(content=given["content"]),
            "aggregateBefore": aggregate(given["aggregateBefore"]),
            "outcome": outcome | {"engagementScore": given["engagementScore"]},
        }
    )

    assert result.score == close(expected["score"])
    assert (list(result.tags), result.meta) == (expected["tags"], expected["meta"])


class ScriptedCritic:
    def score(self, subject):
        score = subject.outcome.payload["criticScore"]
        return sl.HeuristicCritic().score(subject) if score is None else {"score": score}


@on_each_backend
@cases("aggregateSequences")
def test_aggregation(store, given, expected):
    loop = sl.create_loop(
        store=store, policy="classic", critic=ScriptedCritic(), aggregation=given["aggregation"]
    )
    [seeded] = loop.seed([{"content": given["content"]}])

    results = [
        loop.ingest(
            seeded.id,
            "x",
            outcome.get("metrics"),
            occurred_at=outcome["occurredAt"],
            engagement_score=outcome.get("engagementScore"),
            payload={"criticScore": outcome.get("criticScore")},
        )
        for outcome in given["outcomes"] * given.get("repeat", 1)
    ]

    for result, step in zip(results, expected.get("steps", ()), strict=False):
        assert (result.final_score, result.aggregate.score_avg) == close(tuple(step.values()))
    ours, wanted = results[-1].aggregate.to_json(), dict(expected["aggregate"])
    assert ours["lastOutcomeAt"] == wanted.pop("lastOutcomeAt").replace(".000", "")
    assert {name: ours[name] for name in wanted} == close(wanted)


def test_a_choices_probability_is_how_often_it_is_made():
    pool = [candidate({"id": str(n), "similarity": n / 4, "aggregate": {}}) for n in range(5)]
    random = Random(1).random
    choices = [sl.select_candidate(pool, {"epsilon": 0.6}, random, START) for _ in range(2000)]

    seen = Counter(choice.candidate.item.id for choice in choices)

    stated = {choice.candidate.item.id: choice.probability for choice in choices}
    assert stated == pytest.approx({"4": 0.6, "3": 0.2, "2": 0.2})
    assert {name: count / 2000 for name, count in seen.items()} == pytest.approx(stated, abs=0.03)


def test_zero_views_do_not_hide_the_impressions():
    metrics = {"views": 0, "impressions": 1000, "likes": 40}
    assert sl.derive_engagement_score(metrics) == close(0.028)


def test_a_keyword_with_capitals_matches():
    loop = sl.create_loop(critic=sl.HeuristicCritic(novelty_keywords=["GARDEN"]))
    [seeded] = loop.seed([{"content": "my garden"}])

    assert "novelty" in loop.ingest(seeded.id, "x").critic.tags


@pytest.mark.parametrize(
    ("call", "named"),
    [
        (lambda: sl.cosine_similarity([1, 2], [1, 2, 3]), "2 and 3 dimensions"),
        (lambda: sl.cosine_similarity([1, float("nan")], [1, 2]), "NaN"),
        (lambda: sl.hours_since("not-a-date", START), "ISO 8601"),
        (lambda: sl.merge_selection_config({"epsilon": 1.5}), "epsilon"),
        (lambda: sl.create_loop(aggregation={"decayFactor": 1.5}), "decayFactor"),
        (lambda: sl.create_loop().ingest("a", "x", engagement_score=9), "engagement_score"),
    ],
)
def test_what_is_out_of_range_is_refused_by_name(call, named):
    with pytest.raises(sl.ValidationError, match=named):
        call()
