import pytest

from semantic_loop import create_loop
from semantic_loop.signals import surveying
from tests.support.backends import on_each_backend
from tests.support.chat import ScriptedChat
from tests.support.clock import Clock
from tests.support.headlines import QUESTIONS_LOSE, run_tests


def tiers(loop, tribe="default"):
    return {claim.id: claim.evidence_tier for claim in loop.playbook(tribe=tribe).live}


@on_each_backend
def test_reflecting_with_no_signals_finds_what_the_outcomes_show(store):
    loop = create_loop(store=store, objective={"clicks": 1}, now=(clock := Clock()))
    run_tests(loop, 10)
    clock.advance(days=3650)

    first, second = loop.reflect(), loop.reflect()

    [claim] = loop.playbook().frameworks
    assert (claim.name, claim.status) == ("Questions earn fewer clicks", "active")
    assert (claim.evidence_tier, claim.measurement.scope) == ("validated", "tribe")
    assert claim.measurement.lift == pytest.approx(-0.4, abs=0.05)
    assert (first.new, first.insight) == (1, claim.description)
    assert (second.new, second.updated) == (0, 0)


def test_the_clearest_of_several_sure_findings_comes_first():
    loop = create_loop()
    effects = {"Plain one.": 1, "Plain: on.": 0.6, "Plain one?": 0.4, "Plain: on?": 0.24}
    items = loop.seed({"content": text, "kind": f"t{n}"} for n in range(25) for text in effects)
    loop.ingest_many(
        {"item_id": item.id, "platform": "site", "metrics": {"views": 5000, "likes": likes}}
        for item in items
        for likes in [200 * effects[item.content]]
    )
    assert loop.reflect().insight.startswith("Questions")
    assert [claim.confidence > 0.98 for claim in loop.playbook().live] == [True, True]


def test_a_triggered_reflection_tests_the_tribes_outcomes_too():
    run_tests(loop := create_loop(), 10)
    loop.signal([{"type": "success", "evidence": "yes"}] * 5)
    assert tiers(loop) == {QUESTIONS_LOSE: "validated"}


@on_each_backend
def test_learn_shares_findings_with_small_tribes_and_surveys_only_what_changed(store):
    loop = create_loop(store=store)
    results = run_tests(loop, 10, pool_by="tribe")
    assert loop.learn().counts["tribes_surveyed"] == 10

    for tribe in ("t0", "brand new"):
        [claim] = loop.playbook(tribe=tribe).live
        assert (claim.name, claim.measurement.scope) == ("Questions earn less engagement", "loop")

    loop.retract(results[0].result.outcome.id)
    assert loop.learn().counts["tribes_surveyed"] == 1


def test_tribes_that_are_kept_apart_share_nothing():
    loop = create_loop(learning={"across_tribes": False})
    run_tests(loop, 10, tribe="large")
    loop.learn()
    assert (tiers(loop, "large"), tiers(loop, "other")) == (
        {QUESTIONS_LOSE: "validated"},
        {},
    )


def test_a_tribes_own_finding_overrules_the_loops():
    loop = create_loop()
    run_tests(loop, 40, tribe="most")
    run_tests(loop, 6, question_factor=1.5, tribe="curious")
    loop.learn()

    assert list(tiers(loop, "anyone")) == [QUESTIONS_LOSE]
    assert list(tiers(loop, "curious")) == ["wording:question:better"]


def test_a_finding_that_may_be_chance_is_listed_but_not_active():
    run_tests(loop := create_loop(), 2)
    loop.reflect()
    [claim] = loop.playbook().live
    assert (claim.evidence_tier, claim.status) == ("observed", "questioning")


def test_a_claim_is_retired_when_the_results_stop_showing_it():
    results = run_tests(loop := create_loop(), 10)
    loop.reflect()
    for each in results:
        loop.retract(each.result.outcome.id)

    assert loop.reflect().retired == 1
    assert [claim.status for claim in loop.playbook().frameworks] == ["retired"]


def test_a_tribe_of_more_than_a_page_is_surveyed_whole_by_learn(monkeypatch):
    monkeypatch.setattr(surveying, "_PAGE", 30)
    run_tests(loop := create_loop(), 10)
    loop.learn()
    assert loop.playbook().live[0].measurement.items == 20


@pytest.mark.parametrize(
    ("childrens_likes", "verdicts", "tier"),
    [([400, 400, 400, 101], [True] * 3, "validated"), ([400, 20], [False, True], "observed")],
)
def test_bred_variants_are_evidence_for_the_claims_behind_them(childrens_likes, verdicts, tier):
    proposed = {"name": "Be kind", "description": "Kind words win.", "signals": [1, 2, 3]}
    loop = create_loop(chat=ScriptedChat({"new_frameworks": [proposed], "insight": ""}))
    loop.signal([{"type": "gratitude", "evidence": "so kind"}] * 5)
    [claim] = loop.playbook().live

    def post(name, likes, **metadata):
        loop.seed([{"id": name, "content": "Some words", "metadata": metadata}])
        for _ in range(8):
            loop.ingest(name, "site", {"views": 5000, "likes": likes})

    post("parent", 100)
    post("stranger", 900, parentId=["parent"], claims=7)
    for number, likes in enumerate(childrens_likes):
        post(f"child {number}", likes, parentId="parent", claims=[claim.id, "unknown", {}])
    loop.learn()
    loop.reflect()

    [claim] = loop.playbook().live
    assert sorted(entry.confirms for entry in claim.evidence) == verdicts
    assert claim.evidence_tier == tier
