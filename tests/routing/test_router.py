from concurrent.futures import ThreadPoolExecutor

import pytest

from semantic_loop import ConfigurationError, NotFoundError, ValidationError, create_loop
from semantic_loop.routing.rules.ranking import rank_entries
from tests.support.backends import on_each_backend
from tests.support.chat import ScriptedChat
from tests.support.clock import Clock
from tests.support.routes import ROUTES, FixedScorer, TopicEmbedder

TIE = {"billing": 0.8, "shipping": 0.79}


def desk(routes=ROUTES, store="memory", **arguments):
    loop = create_loop(store=store, **arguments)
    loop.define_routes(routes)
    return loop


def outcome(decision):
    return decision.verdict, decision.chosen


@pytest.mark.parametrize("examples", [3, 0])
@pytest.mark.parametrize("embedder", [None, TopicEmbedder()], ids=["spelling", "embedder"])
def test_a_message_moves_to_its_route_and_a_stray_is_unmatched(embedder, examples):
    routes = [route | {"examples": route["examples"][:examples]} for route in ROUTES]
    loop = desk(routes, embedding=embedder)
    decision = loop.route("Please refund this payment")
    assert (*outcome(decision), decision.tribe) == ("move", "billing", "accounts")
    assert decision.ranked[0].id == "billing"
    assert sum(entry.relevance for entry in decision.ranked) == pytest.approx(1)
    assert outcome(loop.route("Please refund this payment", "billing")) == ("stay", "billing")
    for stray in ("quantum jazz on Jupiter", "", "🙂"):
        assert outcome(loop.route(stray)) == ("unmatched", None)


def test_spelling_alone_copes_with_typos_and_other_scripts():
    loop = desk([*ROUTES, {"id": "退款", "examples": ["我要申请退款"]}, {"id": "возврат"}])
    assert loop.route("pasword rest").chosen == "login"
    assert loop.route("怎么申请退款呢").chosen == "退款"
    assert loop.route("хочу ВОЗВРАТА").chosen == "возврат"


@pytest.mark.parametrize("bias", [0.01, 2])
def test_an_embedder_finds_synonyms_even_if_it_puts_all_texts_close_together(bias):
    loop = desk(embedding=TopicEmbedder(bias=bias))
    assert outcome(loop.route("reimburse")) == ("move", "billing")


def test_a_message_like_an_out_of_scope_example_is_unmatched():
    loop = desk()
    assert loop.route("track my stock portfolio").chosen == "shipping"
    loop.define_routes([], out_of_scope=["track the stock portfolio"])
    assert loop.route("track my stock portfolio").verdict == "unmatched"
    assert loop.route("track my parcel").chosen == "shipping"


def test_the_plain_scorers_can_be_named_and_one_without_a_floor_never_says_unmatched():
    by_words = desk(routing={"scorer": "keyword"})
    assert (by_words.route("parcel").scorer, by_words.route("parcel").chosen) == (
        "keyword",
        "shipping",
    )
    assert by_words.route("jazz").verdict == "unmatched"
    cosines = desk(embedding=TopicEmbedder(), routing={"scorer": "embedding"})
    assert outcome(cosines.route("shipment")) == ("move", "shipping")
    assert cosines.route("jazz").verdict == "menu"
    floored = desk(embedding=TopicEmbedder(), routing={"scorer": "embedding", "floor": 0.2})
    assert floored.route("jazz").verdict == "unmatched"


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("refund my payment or I call my LAWYER", ("legal", "LAWYER")),
        ("see you in small  claims", ("legal", "small  claims")),
        ("about case C-1234", ("legal", "C-1234")),
        ("我要找律师谈谈", ("legal", "律师")),
        ("refund my lawyerly payment", ("billing", None)),
    ],
)
def test_rules_come_before_scores_and_record_what_they_matched(message, expected):
    legal = {"id": "legal", "keywords": ["lawyer", "small claims", "律师"], "patterns": [r"C-\d+"]}
    decision = desk([*ROUTES, legal]).route(message)
    assert (decision.chosen, decision.matched) == expected


def test_counts_that_follow_each_other_in_a_pattern_do_not_multiply():
    loop = desk([*ROUTES, {"id": "key", "patterns": [r"\d{30}-[a-f]{30}-x{30}"]}])
    assert loop.route(f"{'1' * 30}-{'a' * 30}-{'x' * 30}").chosen == "key"


def test_a_pattern_that_backtracks_without_end_is_a_miss():
    loop = desk([*ROUTES, {"id": "slow", "patterns": ["^(a|aa|a)+$"]}])
    decision = loop.route("a" * 60 + " refund my last payment")
    assert decision.chosen == "billing"
    assert "took too long" in decision.problems[0]


def test_a_rule_of_your_own_decides_and_one_that_fails_is_a_miss():
    rules = [lambda _: 1 / 0, lambda _: True, lambda text: "login" if text.isupper() else None]
    decision = desk(route_rules=rules).route("REFUND")
    assert (decision.chosen, decision.decided_by) == ("login", "rule")
    assert "ZeroDivisionError" in decision.problems[0]
    assert "gave True" in decision.problems[1]


def test_hidden_routes_are_out_of_reach_of_rules_scores_and_the_conversation():
    loop = desk([ROUTES[0] | {"keywords": ["refund"]}, *ROUTES[1:]])
    decision = loop.route("refund my parcel", "billing", hidden=["billing"])
    assert (decision.chosen, decision.discarded) == ("shipping", "billing")
    assert {entry.id for entry in decision.ranked} == {"shipping", "login"}
    nowhere = loop.route("refund", hidden=["billing", "shipping", "login"])
    assert (nowhere.chosen, nowhere.menu) == (None, ())


def test_a_scorer_in_the_entry_form_keeps_its_floor():
    class Mentions:
        name, floor = "mentions", 0

        def score(self, asked):
            found = [asked.user_message.count(each.id) for each in asked.candidates]
            return rank_entries(self.name, asked.candidates, found)

    loop = desk(route_scorer=Mentions())
    assert outcome(loop.route("login help")) == ("move", "login")
    assert loop.route("help").verdict == "unmatched"


def test_a_scorer_that_fails_leaves_the_full_menu_or_the_current_route_and_says_why():
    loop = desk(route_scorer=FixedScorer(RuntimeError("out of cheese")))
    decision = loop.route("refund")
    assert (*outcome(decision), decision.menu) == ("menu", None, ("billing", "shipping", "login"))
    assert "out of cheese" in decision.problems[0]
    assert outcome(loop.route("refund", "login")) == ("stay", "login")


def test_an_interrupt_is_not_taken_for_a_failing_scorer():
    def interrupt(_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        desk(chat=ScriptedChat(interrupt), routing={"scorer": "classifier"}).route("refund")


def test_the_classifier_sees_the_last_turns():
    chat = ScriptedChat(lambda data: {"id": data["recentTurns"][0]["content"]})
    turns = [{"role": "user", "content": text} for text in ("billing", "login", "b", "c", "d")]
    decision = desk(chat=chat, routing={"scorer": "classifier"}).route("yes", recent_turns=turns)
    assert (decision.chosen, decision.scorer) == ("login", "llm-classifier")


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("shipping", ("move", "shipping", "decider")),
        ("login", ("stay", "login", "decider")),
        ("none", ("menu", "billing", "scorer")),
        ("gibberish", ("menu", "billing", "scorer")),
    ],
)
def test_a_decider_closes_a_menu_or_leaves_it_open(answer, expected):
    chat = ScriptedChat({"id": answer})
    loop = desk(route_scorer=FixedScorer(TIE), chat=chat, routing={"decider": True})
    decision = loop.route("hmm", "login")
    assert (*outcome(decision), decision.decided_by) == expected
    assert bool(decision.problems) == (answer == "gibberish")


def test_a_conversation_keeps_its_route_until_it_has_been_idle_too_long():
    scorer, clock = FixedScorer({"shipping": 1}), Clock()
    loop = desk(route_scorer=scorer, now=clock)
    loop.route("first", subject="ada")
    scorer.scores = TIE
    for hours in (23, 23):
        clock.advance(hours=hours)
        assert outcome(loop.route("next", subject="ada")) == ("stay", "shipping")
    assert loop.route("next", subject="bob").verdict == "menu"
    clock.advance(hours=25)
    assert loop.route("next", subject="ada").verdict == "menu"


@on_each_backend
def test_a_warm_loop_sees_what_another_defines_and_drops_a_route_that_is_gone(store):
    warm = desk(store=store)
    warm.route("where is my parcel", subject="ada")
    create_loop(store=store).define_routes([{"id": "parcel_desk"}], replace_all=True)
    decision = warm.route("my parcel", subject="ada")
    assert (decision.chosen, decision.discarded) == ("parcel_desk", "shipping")


@on_each_backend
def test_each_text_is_embedded_once_for_all_loops_and_definitions(store):
    embedder = TopicEmbedder()
    desk(store=store, embedding=embedder)
    embedder.embedded.clear()
    loop = desk([*ROUTES, {"id": "jobs", "examples": ["hiring?"]}], store, embedding=embedder)
    loop.route("refund")
    assert embedder.embedded == ["jobs", "hiring?", "refund"]


@pytest.mark.parametrize("other", [{"model": "other"}, {"size": 256}])
def test_another_embedder_makes_its_own_vectors_once_even_in_a_burst(other):
    embedder = TopicEmbedder(**other)
    loop = create_loop(store=desk(embedding=TopicEmbedder()).store, embedding=embedder)
    loop.routes()
    with ThreadPoolExecutor(4) as pool:
        assert {each.chosen for each in pool.map(loop.route, ["reimburse"] * 4)} == {"billing"}
    assert embedder.embedded.count("where is my parcel") == 1


@pytest.mark.parametrize(
    ("routes", "complaint"),
    [
        ([{"id": "None"}], r"routes\[0\].id: .* are answers"),
        ([{"id": "a"}, {"id": "a"}], "a is defined 2 times"),
        ([{"id": "a", "examples": [" "]}], r"examples\[0\]: must not be blank"),
        ([{"id": "a", "examples": "one"}], "examples"),
        ([{"id": "a", "patterns": ["("]}], "not a usable regular expression"),
        ([{"id": "a", "patterns": ["(a{200}){200}"]}], "repeats something over 10000 times"),
        ([{"id": "a", "patterns": ["x|"]}], "would take every message"),
        ([{"id": str(number)} for number in range(999)], "over 1,000 routes"),
        ({"id": "a"}, "must be a list"),
    ],
)
def test_a_bad_definition_is_refused_and_changes_nothing(routes, complaint):
    loop = desk()
    with pytest.raises(ValidationError, match=complaint):
        loop.define_routes(routes)
    assert [route.id for route in loop.routes()] == ["billing", "shipping", "login"]


def test_routing_without_routes_says_how_to_define_them():
    with pytest.raises(NotFoundError, match="define_routes"):
        create_loop(store="memory").route("hello")


@pytest.mark.parametrize("scorer", ["embedding", "classifier"])
def test_a_scorer_without_its_model_is_a_configuration_error(scorer):
    with pytest.raises(ConfigurationError, match=r"routing\.scorer"):
        desk(routing={"scorer": scorer}).route("hello")


@pytest.mark.parametrize(
    ("part", "wrong"),
    [
        ("route_scorer", "keyword"),
        ("route_scorer", FixedScorer),
        ("route_decider", True),
        ("route_rules", str.lower),
        ("route_rules", ["refund"]),
    ],
)
def test_a_wrong_routing_part_is_refused_when_the_loop_is_made(part, wrong):
    with pytest.raises(ValidationError, match=f"{part}: give"):
        create_loop(**{part: wrong})
