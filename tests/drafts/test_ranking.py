"""Ranking drafts by an account's past posts."""

import math
from datetime import timedelta

import numpy as np
import pytest

from semantic_loop import ConfigurationError, UnavailableError, ValidationError, create_loop
from semantic_loop.policies.adaptive.learner import Learner
from semantic_loop_functions import seed
from tests.support.audiences import spy
from tests.support.backends import on_each_backend
from tests.support.clock import START, Clock
from tests.support.embedders import LetterEmbedder
from tests.support.functions import serve
from tests.support.headlines import run_tests

WORDS = ["team", "launch", "hiring", "pricing", "office", "roadmap", "design", "growth", "users"]
DRAFTS = ["The team memo on pricing", "The team secret on pricing"]


def account(store="memory", posts=200, secret=2.0, carousel=1.0, growth=1.0, tribe="t", **settings):
    """A post a day. Half say "secret" and the rest "memo"; a third are carousels."""
    luck = np.random.default_rng(0)
    loop = create_loop(store=store, now=Clock(), objective={"likes": 1}, **settings)
    items, results = [], []
    for day in range(posts):
        word, format_ = luck.choice(["secret", "memo"]), luck.choice(["carousel", "reel", "photo"])
        text = " ".join(["The", *luck.choice(WORDS, 2), word, "on", *luck.choice(WORDS, 2)])
        items.append(
            {"id": str(day), "content": text, "tribe": tribe, "metadata": {"format": str(format_)}}
        )
        mean = 100 * growth ** (day / posts) * (secret if word == "secret" else 1)
        likes = luck.poisson(
            mean * (carousel if format_ == "carousel" else 1) * luck.lognormal(0, 0.4)
        )
        at = START - timedelta(days=posts + 10 - day)
        results.append(
            {
                "item_id": str(day),
                "platform": "x",
                "post_id": str(day),
                "published_at": at,
                "metrics": {"likes": int(likes)},
            }
        )
    loop.seed(items)
    loop.ingest_many(results)
    return loop


def test_a_draft_is_ranked_with_its_reasons_and_no_learn(store):
    loop = account(store, posts=100)

    best, worst = loop.rank(DRAFTS, tribe="t")

    assert (best.index, best.content, best.measure) == (1, DRAFTS[1], "count")
    assert best.ratio / worst.ratio == pytest.approx(2, rel=0.25)
    assert best.low < 200 < best.high < 600
    assert best.reasons[0].startswith("“secret” helps")
    assert worst.reasons[0].startswith("“memo” hurts")
    assert "secret" in best.similar[0].content
    assert (best.trust.verdict, best.trust.tested) == ("skill", 20)


@on_each_backend
def test_it_stores_nothing_and_learn_gives_the_same(store):
    loop = account(store, posts=60)
    before = store.count_revisions()

    ranked = loop.rank(DRAFTS)

    assert (store.count_revisions(), store.get_models(["wording"])) == (before, {})
    loop.learn()
    again = create_loop(store=store, now=Clock(), objective={"likes": 1}).rank(DRAFTS)
    assert [d.rate for d in again] == pytest.approx([d.rate for d in ranked], rel=1e-3)
    assert [each.summary for each in loop.report().trust] == [ranked[0].trust.summary]


def test_later_posts_are_learned_from_without_a_learn():
    loop = account(posts=3)
    assert loop.rank(DRAFTS)[0].trust.posts == 3

    loop.seed([{"id": "new", "content": "One more", "tribe": "t"}])
    loop.ingest("new", "x", {"likes": 90}, post_id="new")

    assert loop.rank(DRAFTS)[0].trust.posts == 4


def test_a_small_new_tribe_beside_a_large_one_is_judged_by_its_own_level(monkeypatch):
    loop = account(posts=100)
    loop.learn()
    for post in loop.seed({"content": f"Post {n}", "tribe": "small"} for n in range(3)):
        loop.ingest(post.id, "x", {"likes": 10}, post_id=post.id)
    fits = spy(monkeypatch, Learner, "fit")

    small, _, new, _ = (loop.rank(DRAFTS, tribe=t)[0] for t in ("small", "small", "new", "t"))

    assert (small.trust.posts, new.trust.posts, len(fits)) == (3, 0, 1)
    assert 10 < small.rate < 25
    assert small.trust.summary.endswith("come partly from other tribes' posts.")
    assert new.trust.summary.endswith("come from other tribes' posts.")


@on_each_backend
def test_a_small_tribes_new_posts_count_at_once_beside_a_large_one(store):
    loop = account(store, posts=100)

    def publish(number):
        [post] = loop.seed([{"content": f"Post {number}", "tribe": "small"}])
        loop.ingest(post.id, "x", {"likes": 10}, post_id=post.id)

    publish(1)
    loop.learn()
    for number in (2, 3):
        publish(number)

        assert loop.rank(DRAFTS, tribe="small")[0].trust.posts == number


def test_a_pick_among_untried_drafts_says_when_their_wording_decided():
    loop = account(posts=100, random=lambda: 0.5)
    loop.learn()
    loop.seed({"content": text, "tribe": "new"} for text in DRAFTS)

    pick = loop.select(tribe="new")

    assert (pick.candidate.item.content, pick.explanation.reason) == (
        DRAFTS[1],
        "None of the 2 items has a result yet, but past results favour its wording.",
    )


def test_a_closing_question_mark_is_one_reason():
    loop = create_loop()
    run_tests(loop, 15, tribe="t")

    statement, question = loop.rank(["Headline c?", "Headline c."])

    [reason] = [reason for reason in question.reasons if "?" in reason]
    assert reason.startswith("ending in “?” hurts")
    assert question.ratio < statement.ratio
    assert "other tribes" not in question.trust.summary


def test_a_growing_account_is_judged_by_today():
    [draft] = account(growth=10, secret=1).rank(DRAFTS[:1])

    assert 700 < draft.rate < 1300
    assert math.log(draft.high / draft.low) < 2


def test_a_format_counts_where_the_draft_names_it():
    loop = account(secret=1, carousel=2)
    drafts = [{"content": DRAFTS[0], "metadata": {"format": name}} for name in ("reel", "Carousel")]

    carousel, unnamed, reel = loop.rank([*drafts, DRAFTS[0]])

    assert (carousel.index, unnamed.index, reel.index) == (1, 2, 0)
    assert carousel.ratio / reel.ratio == pytest.approx(2, rel=0.2)
    assert carousel.reasons[0].startswith("format carousel helps")


@pytest.mark.parametrize(("posts", "verdict"), [(0, "too_few"), (8, "too_few"), (200, "no_skill")])
def test_it_says_when_the_order_is_a_guess(posts, verdict):
    [draft] = account(posts=posts, secret=1).rank(DRAFTS[:1], tribe="t")

    assert draft.trust.verdict == verdict
    assert "guess" in draft.trust.summary
    assert (draft.rate is None) == (posts == 0)


def test_similar_posts_are_found_by_their_embeddings():
    loop = account(posts=30, embedding=LetterEmbedder())
    past = loop.store.get_item("7").content

    assert loop.rank([past])[0].similar[0].content == past


def test_among_several_tribes_one_must_be_named_however_small_the_others():
    loop = create_loop()
    loop.seed({"id": f"a{n}", "content": f"hook {n}", "tribe": "large"} for n in range(300))
    loop.seed([{"id": "z", "content": "hook", "tribe": "small"}])

    with pytest.raises(ValidationError, match="tribe: name"):
        loop.rank(DRAFTS)


@pytest.mark.parametrize("drafts", ["one text", [""], [3], ["a"] * 1001])
def test_bad_drafts_are_refused_by_name(drafts):
    with pytest.raises(ValidationError, match="drafts"):
        create_loop().rank(drafts)


def test_over_http():
    reply = serve(account(posts=60), seed.function).post("/seed/rank", json={"drafts": DRAFTS})

    assert [draft["index"] for draft in reply.json()["drafts"]] == [1, 0]


class Writer:
    def __init__(self, *drafts):
        self.drafts = list(drafts)

    def complete(self, *, instructions, data, schema):
        self.instructions, self.data = instructions, data
        return {"drafts": self.drafts}


def test_the_chat_model_writes_many_and_ranking_keeps_the_best():
    writer = Writer(DRAFTS[0], " ", 7, DRAFTS[1], DRAFTS[1].upper(), "The office memo on hiring")

    [kept] = account(posts=100, chat=writer).draft("our new pricing", count=1)

    assert kept.content == DRAFTS[1]
    assert (writer.data["topic"], writer.data["count"]) == ("our new pricing", 4)
    assert sum("secret" in text for text in writer.data["best_posts"]) >= 8
    assert "our new pricing" not in writer.instructions


def test_drafting_needs_a_chat_model_that_writes_something():
    with pytest.raises(ConfigurationError, match="chat"):
        create_loop().draft("pricing")
    with pytest.raises(UnavailableError, match="no usable draft"):
        create_loop(chat=Writer("")).draft("pricing")


def test_advice_that_the_account_already_follows_is_not_counted_twice():
    """A word doubles the likes, and the latest 60 posts all have it."""
    loop, luck = create_loop(objective={"likes": 1}, now=Clock()), np.random.default_rng(1)
    for post in range(240):
        word = "secret" if post >= 180 or post % 2 else "memo"
        [item] = loop.seed([{"content": f"The {word} on {' '.join(luck.choice(WORDS, 4))}"}])
        likes = round((200 if word == "secret" else 100) * luck.lognormal(0, 0.2))
        published = START - timedelta(days=250 - post)
        loop.ingest(item.id, "x", {"likes": likes}, post_id=item.id, published_at=published)

    secret, memo = loop.rank(["The secret on team growth", "The memo on team growth"])

    assert secret.rate == pytest.approx(200, rel=0.12)
    assert secret.ratio == pytest.approx(1, abs=0.12)
    assert memo.rate == pytest.approx(100, rel=0.2)
