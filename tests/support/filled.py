"""A loop that has used every feature, so that every table has rows."""

import hmac
import json
import os
from random import Random
from unittest import mock

from semantic_loop import create_loop
from semantic_loop.changes.models import Change
from semantic_loop.core.events import record_events
from semantic_loop.curation.models.edits import Renaming
from semantic_loop.loop import context_of
from semantic_loop.models.events import Event
from tests.support.clock import Clock
from tests.support.embedders import LetterEmbedder
from tests.support.platform_apis import platform_apis
from tests.support.websites import add_key

_SECRET = "a made-up secret"


class _Louder:
    def breed(self, context):
        return [{"content": f"{context.item.content}, said louder"}]


def fill(store):
    """Use `store` for a made-up week. Every call is dated by the clock, which starts at START."""
    clock = Clock()
    loop = create_loop(
        store=store,
        embedding=LetterEmbedder(),
        breeder=_Louder(),
        breeding={"require_approval": True},
        selection={"holdout": 0.3, "reward_window_hours": 24},
        learning={"retire_losers": True},
        now=clock,
        random=Random(0).random,
    )
    likes = {"We priced it wrong": 90, "On pricing, café-style": 40, "=1+1 <b>?": 39, "Dull": 2}
    items = loop.seed({"content": text, "tribe": "t", "metadata": {"n": 1}} for text in likes)
    for day in range(6):
        for item in items:
            metrics = {"views": 2000, "likes": likes[item.content] + day}
            loop.ingest(item.id, "x", metrics, id=f"{day} {item.content}", payload={"day": day})
        pick = loop.select(tribe="t", context={"day": day, "tags": ["a"]}, message="how much")
        usual = likes.get(pick.candidate.item.content, 60) // 20
        loop.ingest(None, "x", {"views": 100, "likes": usual}, pick_id=pick.id)
        clock.advance(days=1)
    loop.retract("0 Dull")

    loop.link("instagram", "900", pick_id=loop.select(tribe="t", subject="reader").id)
    _push(loop)
    clock.advance(days=1)
    with platform_apis() as apis, mock.patch.dict(os.environ, apis.settings):
        apis.posts["instagram"]["900"] = {"views": 500, "likes": 9}
        loop.poll()

    loop.define_routes([{"id": "t", "description": "pricing", "keywords": ["price"]}])
    pick = loop.select("what is the price", route=True, subject="reader")
    loop.signal([{"type": "gratitude", "evidence": "thanks"}], pick_id=pick.id)
    loop.signal([{"type": "thumbs_up", "user_snippets": ["the price?"]}], pick_id=pick.id)
    loop.teach(["Name the price."], tribe="t")
    loop.select(tribe="t")
    clock.advance(days=2)
    loop.learn()
    loop.route("zzz qqq")
    stray = loop.select("nice weather for the price", route=True, subject="stranger")
    loop.correct_route("nice weather for the price", "none", pick_id=stray.id)
    loop.route("the price", subject="reader")
    _mail(loop)
    _curate(loop, clock.now)


def _mail(loop):
    """One open is left in a batch, and one waits for the next."""
    loop.seed([{"content": "Your March numbers", "tribe": "mail", "ends_at": "2100-01-01"}])
    share = loop.split(10, tribe="mail")[0]
    loop.ingest(None, "email", {"impressions": share.size, "likes": 1}, pick_id=share.id)
    record_events(context_of(loop), "email", [Event(share.id, "opens", "one")])
    loop.store.batch_events(None, None, 10)
    record_events(context_of(loop), "email", [Event(share.id, "opens", "two")])


def _curate(loop, now):
    """It leaves a rename under way, an alert unsent and a pick's reward window open."""
    loop.seed({"id": id, "content": f"Text {id}", "tribe": "old"} for id in ("gone", "kept"))
    loop.delete("gone")
    loop.ingest(None, "x", {"likes": 1}, pick_id=loop.select(tribe="old", subject="leaver").id)
    loop.erase("leaver")
    loop.update("kept", content="Other words altogether")
    loop.select(tribe="old")
    loop.update("kept", single_use=True)
    loop.store.begin_rename(Renaming(old="old", new="new", prefixes=()), 1)
    add_key(loop, "viewer")
    loop.store.add_change(Change(at=now, key="viewer", action="/seed"))
    loop.store.claim_alert("alert", "run", now, now)


def _push(loop):
    comment = {"field": "comments", "value": {"id": "501", "media": {"id": "900"}}}
    unlinked = {"platform": "x", "postId": "not linked yet", "metrics": {"views": 1}}
    deliveries = [
        (
            "instagram",
            "x-hub-signature-256",
            {"object": "instagram", "entry": [{"changes": [comment]}]},
        ),
        ("generic", "x-signature", unlinked),
    ]
    with mock.patch.dict(os.environ, META_APP_SECRET=_SECRET, WEBHOOK_SECRET=_SECRET):
        for sender, header, payload in deliveries:
            body = json.dumps(payload).encode()
            signature = hmac.digest(_SECRET.encode(), body, "sha256").hex()
            loop.receive(sender, body, {header: f"sha256={signature}"})
