from concurrent.futures import ThreadPoolExecutor
from random import Random
from statistics import fmean

import pytest
from psycopg.conninfo import make_conninfo

from semantic_loop import ValidationError, create_loop
from semantic_loop.core.events import record_events
from semantic_loop.loop import context_of
from semantic_loop.models.events import Event
from semantic_loop.stores.postgres import PostgresStore
from semantic_loop.websites.rules.tokens import verify
from semantic_loop_functions import ingest, select
from tests.benchmarks.simulation import CLICKS, Simulation
from tests.support.backends import on_each_backend
from tests.support.clock import Clock
from tests.support.functions import ADMIN, CLIENT, serve
from tests.support.splits import serve_by_shares
from tests.support.websites import SITE, add_key, spy_on_calls


class Site:
    def __init__(self, store="memory", **settings):
        self.clock = Clock()
        settings = {"objective": CLICKS, "random": Random(0).random, "now": self.clock} | settings
        self.loop, self.settings = create_loop(store=store, **settings), settings
        self.loop.seed(
            {"id": f"{tribe}-{n}", "content": f"Text {n}", "tribe": f"web/{tribe}"}
            for tribe in ("home", "pricing")
            for n in range(2)
        )
        self.key = add_key(self.loop, "publishable", tribes=["web/*"], origins=[SITE])
        self.http = self.process()

    def process(self, store=None):
        """Another instance of the functions, on the same database."""
        loop = create_loop(store=store or self.loop.store, **self.settings)
        return serve(loop, select.function, ingest.function, key=None)

    def get(self, query="tribe=web/home", http=None, **headers):
        address = f"/select/shares?{query}&key={self.key}"
        return (http or self.http).get(address, headers={"origin": SITE} | headers)

    def shares(self, query="tribe=web/home"):
        return next(iter(self.get(query).json()["splits"].values()))["shares"]

    def send(self, visitor, share, *types):
        events = [{"token": share["token"], "type": each} for each in types]
        body = {"visitor": visitor, "events": events}
        return self.http.post(f"/ingest/events?key={self.key}", json=body, headers={"origin": SITE})

    def counts(self, share):
        return next(r.counts for r in self.loop.report().items if r.item_id == share["id"])

    def picks(self):
        return len([*self.loop.history()])


@on_each_backend
def test_many_tribes_come_at_once_and_may_be_cached(store):
    site = Site(store)
    reply = site.get("tribe=web/home&tribe=web/pricing&tribe=web/typo")
    splits = reply.json()["splits"]
    assert [each["share"] for each in splits["web/home"]["shares"]] == pytest.approx([0.5, 0.5])
    assert splits.keys() == {"web/home", "web/pricing"}
    assert reply.json()["problems"]["web/typo"]["code"] == "not_found"
    assert reply.headers["cache-control"].startswith("public, max-age=60,")
    assert reply.headers["access-control-allow-origin"] == SITE
    assert "Origin" in reply.headers["vary"]
    assert site.get("tribe=web/typo").status_code == 404


def test_asking_again_stores_nothing_in_any_process(store):
    site = Site(store)
    first = site.get()
    site.clock.advance(seconds=45)
    again = site.get(http=site.process(), **{"if-none-match": f"W/{first.headers['etag']}"})
    assert (again.status_code, again.content, site.picks()) == (304, b"", 2)
    assert again.headers["cache-control"].startswith("public, max-age=15,")


@on_each_backend
def test_processes_that_race_serve_one_split(store):
    site = Site(store)
    for picks in (2, 4):
        with ThreadPoolExecutor(4) as workers:
            replies = workers.map(lambda _: site.get(http=site.process()).text, range(4))
            assert len(set(replies)) == 1
        assert site.picks() == picks
        site.clock.advance(hours=1)


@on_each_backend
def test_picks_are_kept_until_the_shares_or_the_texts_change(store):
    site = Site(store)
    first = site.shares()
    site.clock.advance(seconds=61)
    assert site.shares() == first
    for visitor in range(6):
        site.send(visitor, first[0], "view")
        site.send(visitor, first[1], "click")
    site.clock.advance(seconds=61)
    leader, _ = site.shares()
    assert (leader["id"], site.picks()) == (first[1]["id"], 4)
    assert leader["share"] > 0.7
    site.loop.archive(leader["id"])
    site.clock.advance(seconds=61)
    assert [(each["id"], each["share"]) for each in site.shares()] == [(first[0]["id"], 1)]


@on_each_backend
def test_a_visitor_counts_once_and_a_click_implies_its_view(store):
    site = Site(store)
    share = site.shares()[0]
    assert site.send("one", share, "click", "click").json()["accepted"] == 2
    assert site.send("one", share, "view", "click").json()["accepted"] == 0
    site.send("two", share, "view")
    assert site.counts(share) == {"impressions": 2, "clicks": 1}
    assert site.loop.overview().traffic.picks_by_item == {share["id"]: 2}


def test_ids_go_with_their_token_and_a_replay_is_refused(store):
    site = Site(store)
    share = site.shares()[0]
    site.clock.advance(hours=2.5)
    assert site.send("one", share, "view").is_success
    site.clock.advance(minutes=20)
    assert site.loop.learn().counts["event_ids_expired"] == 1
    assert "expired" in site.send("one", share, "view").json()["error"]["message"]
    assert site.counts(share) == {"impressions": 1}


def test_a_token_allows_only_what_its_tribe_is_judged_by():
    site = Site(tribes={"web/pricing": {"objective": {"conversions": 1, "revenue": 1}}})
    home, pricing = site.shares()[0], site.shares("tribe=web/pricing")[0]
    assert site.send("one", home, "conversions").status_code == 422
    reply = site.send("one", pricing, "conversions", "revenue").json()
    assert "view, click, conversions" in reply["problems"][0]["message"]
    assert site.counts(pricing) == {"impressions": 1, "conversions": 1}


def test_an_altered_token_or_another_keys_counts_nothing():
    site = Site()
    own, other = site.shares()
    spliced = f"{other['token'].split('.')[0]}.{own['token'].split('.')[1]}"
    for token in (spliced, "", ".", "é.é", own["token"][:-1]):
        assert site.send("one", {"token": token}, "click").status_code == 422
    site.key = add_key(site.loop, "publishable", "blog", tribes=["blog"], origins=[SITE])
    assert site.send("one", own, "click").status_code == 422
    assert site.counts(own) == site.counts(other) == {}


def test_only_the_keys_own_sites_are_answered():
    site = Site()
    refused = site.get(origin="https://shop.example.evil.test")
    assert refused.status_code == 403
    assert "access-control-allow-origin" not in refused.headers
    assert site.get("tribe=").headers["access-control-allow-origin"] == SITE
    asking = {"origin": SITE, "access-control-request-method": "POST"}
    assert site.http.options("/ingest/events", headers=asking).status_code == 204
    assert site.http.options("/ingest", headers=asking).status_code == 405


def test_a_secret_key_is_never_taken_from_the_address_or_cached_for_others():
    site = Site()
    reply = site.http.get("/select/shares?tribe=web/home", headers={"x-api-key": CLIENT})
    assert reply.headers["cache-control"].startswith("private")
    for key in (CLIENT, add_key(site.loop, "admin", origins=[SITE])):
        site.key = key
        assert site.get().status_code == 401


def test_only_declared_segments_make_splits_of_their_own():
    site = Site(website={"segments": {"plan": ["free", "pro"]}})
    for segment in ("", "&segment=plan:pro", "&segment=plan:made-up", "&segment=plan:pro"):
        site.get(f"tribe=web/home{segment}").raise_for_status()
    assert sorted(row.get("context.plan", "") for row in site.loop.history()) == [
        "",
        "",
        "pro",
        "pro",
    ]
    assert "did you mean plan" in site.get("tribe=web/home&segment=plans:pro").text
    with pytest.raises(ValidationError, match="over 32 ways"):
        create_loop(website={"segments": {"a": list("123456"), "b": list("123456")}})


def test_a_view_is_one_call_and_warm_shares_are_none(database_url, monkeypatch):
    site = Site(PostgresStore(database_url))
    share = site.shares()[0]
    calls = spy_on_calls(site.loop.store, monkeypatch)
    site.shares()
    site.send("one", share, "view")
    assert calls == ["sl_call_with_key_v1"]


def test_each_device_comes_to_see_its_own_best():
    rates = {"mobile": {"a": 0.3, "b": 0.1}, "desktop": {"a": 0.1, "b": 0.3}}
    served = serve_by_shares(Simulation(0, "ab", objective=CLICKS), rates, 1200, 0.5, tuple(rates))
    assert fmean(rate for rate, _ in served[600:]) > 0.26  # Any one item earns 0.2.


@on_each_backend
def test_shares_go_on_after_an_item_is_deleted(store):
    site = Site(store)
    kept, gone = site.shares()
    site.loop.delete(gone["id"])
    site.clock.advance(seconds=61)
    assert [each["id"] for each in site.shares()] == [kept["id"]]


def test_a_read_only_database_still_serves_shares_and_events_resume_after_it(database_url):
    site = Site(PostgresStore(database_url))
    stored = site.shares()
    site.send("one", stored[0], "view")
    site.clock.advance(seconds=61)
    read_only = make_conninfo(database_url, options="-c default_transaction_read_only=on")
    site.http = site.process(PostgresStore(read_only))

    assert site.shares() == stored
    assert site.send("two", stored[0], "view").status_code == 503
    unstored, _ = site.shares("tribe=web/pricing")

    site.http = site.process()
    assert "expired" in site.send("two", unstored, "view").text
    site.clock.advance(seconds=61)
    assert site.send("two", site.shares("tribe=web/pricing")[0], "view").is_success
    assert site.counts(stored[0]) == {"impressions": 1}


def test_a_busy_page_beside_ordinary_picks_has_no_wild_results():
    site = Site()
    for number in range(100):
        pick = site.loop.select(tribe="web/home")
        site.loop.ingest(
            None, "web", {"impressions": 1, "clicks": int(number % 8 == 0)}, pick_id=pick.id
        )
    context, shares = context_of(site.loop), site.shares()
    for share, clicks in zip(shares, (300, 150), strict=True):
        pick_id = verify(share["token"], ADMIN).pick_id
        acts = {"impressions": 3000, "clicks": clicks}
        events = [Event(pick_id, act, str(n)) for act, count in acts.items() for n in range(count)]
        record_events(context, "web", events)
    report = site.loop.report(tribe="web/home")
    assert [row.rate for row in report.items] == pytest.approx([0.1, 0.05], rel=0.15)
    assert report.warnings == ()
