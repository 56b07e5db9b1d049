from functools import partial

import numpy as np
import pytest

from semantic_loop.routing.models.routes import Route
from semantic_loop.routing.rules import calibration, index
from semantic_loop.routing.rules.discriminant import Discriminant
from semantic_loop.routing.rules.fitted import FittedScorer
from semantic_loop.routing.rules.vectors import unit
from tests.support.routes import ROUTES

NO_STRAYS = np.empty((0, 2))

calibrate = partial(calibration.calibrate, by_meaning=False)


def cosines(count):
    points = np.random.default_rng(0).normal(size=(count, 6)) + 0.5
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    return points @ points.T


def test_leaving_a_text_out_gives_the_scores_of_a_fit_without_it():
    groups, similarity = np.array([0, 0, 0, 1, 1, 2, 2, 2, 3]), cosines(9)
    left_out = Discriminant(similarity, list(groups)).left_out
    for place in range(8):
        rest = np.delete(np.arange(9), place)
        refitted = Discriminant(similarity[np.ix_(rest, rest)], list(groups[rest]))
        assert left_out[place] == pytest.approx(refitted.centroids.scores(similarity[place, rest]))
    assert np.isnan(left_out[8]).all()


def test_with_one_text_a_group_the_same_text_scores_1_and_an_unrelated_one_0():
    scores = Discriminant(cosines(3), [0, 1, 2]).centroids.scores(np.array([1.0, 0.0, 0.0]))
    assert scores == pytest.approx([1, 0, 0])


def examples(count, own, other, spread):
    scores = np.random.default_rng(0).normal((own, other), spread, size=(count, 2))
    return scores, np.zeros(count, dtype=int)


def test_where_routes_crowd_the_floor_turns_away_one_example_in_twenty():
    scores, routes = examples(4000, own=0.3, other=0.2, spread=0.05)
    floor = calibrate(scores, routes, NO_STRAYS).floor
    assert (scores.max(axis=1) <= floor).mean() == pytest.approx(0.05, abs=0.01)


def test_where_strays_score_far_lower_the_floor_lies_between_and_examples_of_them_raise_it():
    scores, routes = examples(1000, own=0.5, other=0.1, spread=0.01)
    assert calibrate(scores, routes, NO_STRAYS).floor == pytest.approx(0.3, abs=0.02)
    assert calibrate(scores, routes, np.full((50, 2), 0.4)).floor == pytest.approx(0.44, abs=0.02)


def test_two_examples_that_are_much_alike_do_not_set_a_high_floor():
    assert calibrate(*examples(2, own=0.9, other=0.1, spread=0.01), NO_STRAYS).floor < 0.1


def test_the_temperature_makes_shares_match_the_chance_of_being_right():
    # For normal scores, the log odds are lead × (difference of means) / variance.
    scores, routes = examples(4000, own=0.3, other=0.25, spread=0.05)
    assert calibrate(scores, routes, NO_STRAYS).temperature == pytest.approx(0.05, rel=0.15)


def test_examples_beyond_the_limit_of_the_fit_are_still_scored(monkeypatch):
    monkeypatch.setattr(index, "MAX_FITTED", 6)
    fitted = index.RouteIndex([Route.parse(route) for route in ROUTES])
    left_out = {example.text: scores for example, scores in fitted.examples()}
    as_message, _ = fitted.scorer.score("track my package", None, fitted.scorer.policy)
    assert len(left_out) == 9
    assert left_out["track my package"] == pytest.approx(list(as_message.values()))


def test_a_correction_is_fitted_even_where_the_limit_leaves_out_other_examples(monkeypatch):
    monkeypatch.setattr(index, "MAX_FITTED", 6)
    routes = [Route.parse(route) for route in ROUTES]
    routes[2] = routes[2].replace(examples=(*routes[2].examples, "zebra quiz"))

    def score(corrected):
        scorer = index.RouteIndex(routes, corrected=corrected).scorer
        return scorer.score("zebra quiz", None, scorer.policy)[0]["login"]

    assert score([]) < 0.1 < 0.4 < score(["zebra quiz"])


@pytest.mark.parametrize("size", [None, 8])
def test_a_packed_scorer_scores_as_the_fitted_one_does(size):
    routes = [Route.parse(route) for route in [*ROUTES, {"id": "退款"}]]
    texts = [*(text for r in routes for text in (r.intent, *r.examples)), "jazz", "my 退款 parcel"]
    random = np.random.default_rng(0)
    vectors = size and {text: unit(random.normal(size=size)) for text in texts}
    fitted = index.RouteIndex(routes, ["jazz"], vectors).scorer
    packed = FittedScorer.unpack(fitted.pack())
    asked = (texts[-1], vectors and vectors[texts[-1]], fitted.policy)
    assert packed.score(*asked)[0] == pytest.approx(fitted.score(*asked)[0], abs=5e-4)
    assert (packed.policy, packed.dimensions) == (fitted.policy, size)
