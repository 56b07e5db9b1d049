from base64 import b64encode
from datetime import timedelta

import pytest

from semantic_loop import create_loop
from semantic_loop.platforms.models import Delivery, StoredToken
from semantic_loop.platforms.providers.standard import has_standard_signature
from tests.support.backends import on_each_backend
from tests.support.breeding import with_pending_variants
from tests.support.clock import Clock
from tests.support.loopback import Response, serve

SECRET = "whsec_" + b64encode(b"a made-up secret of enough bytes").decode()
MARKUP = "<!channel> *Sale* & <https://example.com|more>"


class Chat(list):
    status = 200

    def __call__(self, request):
        self.append(request)
        return Response("ok", self.status)

    @property
    def types(self):
        return [request.json()["type"].removeprefix("alert.") for request in self]


@pytest.fixture
def chat(monkeypatch):
    with serve(chat := Chat()) as url:
        monkeypatch.setenv("SEMANTIC_LOOP_ALERT_URL", f"{url}/hooks/private")
        monkeypatch.setenv("SEMANTIC_LOOP_ALERT_SECRET", SECRET)
        yield chat


def contest(store, clock):
    loop = create_loop(store=store, now=clock, guardrails={"comments": {"max": 0.01}})
    loop.seed({"id": i, "content": t} for i, t in {"a": MARKUP, "b": "Dull", "c": "Rude"}.items())
    for _ in range(6):
        loop.ingest_many(
            {"item_id": key, "platform": "x", "metrics": {"views": 5000, "likes": n, "comments": m}}
            for key, n, m in (("a", 400, 0), ("b", 50, 0), ("c", 50, 300))
        )
        clock.advance(days=1)
    return loop


@on_each_backend
def test_each_occasion_is_announced_once_signed_and_with_no_markup(store, chat):
    loop = contest(store, clock := Clock())
    fails_at = clock() + timedelta(days=8)
    token = {"platform": "x", "setting": "X_TOKEN", "fingerprint": "f", "checked_at": clock()}
    store.save_token(StoredToken(**token, fails_at=fails_at), clock() - timedelta(days=1))

    assert loop.learn().counts["alerts_sent"] == 2
    assert chat.types == ["winner", "guardrail"]
    winner = chat[0]
    assert winner.json()["mrkdwn"] is False
    assert winner.json()["text"] == (
        "default has a winner: “&lt;!channel&gt; *Sale* &amp; &lt;https://example.com|more&gt;”"
    )
    delivery = Delivery(body=winner.body, headers=winner.headers, received_at=clock())
    assert has_standard_signature(delivery, SECRET.encode(), "the secret")

    for _ in range(2):
        clock.advance(days=2)
        loop.learn()
    assert chat.types == ["winner", "guardrail", "token", "quiet"]


def test_waiting_variants_are_announced_together_and_one_import_is_no_silence(chat):
    loop, ids = with_pending_variants("memory")
    loop.learn()
    later = loop.report().created_at + timedelta(days=3)
    create_loop(store=loop.store, now=lambda: later).learn()
    assert [kind for kind in chat.types if kind != "winner"] == ["variants"]
    assert set(chat[0].json()["data"]["variantIds"]) == set(ids)


def test_an_import_beside_another_tribes_traffic_is_no_silence(chat):
    loop = create_loop(now=(clock := Clock()))
    loop.seed(
        [{"id": "old", "content": "Old", "tribe": "past"}, {"content": "New", "tribe": "web"}]
    )
    loop.ingest("old", "facebook", {"views": 900, "likes": 9})
    for _ in range(4):
        clock.advance(days=1)
        loop.ingest(None, "web", {"views": 9}, pick_id=loop.select(tribe="web").id)
    loop.learn()
    assert "quiet" not in chat.types


def test_a_refused_alert_is_sent_again_under_its_id(chat):
    loop, chat.status = contest("memory", clock := Clock()), 500
    [problem] = loop.learn().problems
    assert "answered 500" in problem
    assert "private" not in problem

    chat.status = 200
    clock.advance(minutes=15)
    loop.learn()
    loop.learn()
    assert chat.types == ["winner", "winner", "guardrail"]
    assert chat[0].headers["webhook-id"] == chat[1].headers["webhook-id"]


def test_one_run_holds_an_alert_until_it_is_sent_or_the_run_has_died(store):
    now, later = Clock()(), Clock()() + timedelta(minutes=1)
    assert [store.claim_alert("a", run, now, later) for run in "112"] == [True, True, False]
    assert store.claim_alert("a", "2", later, later)
    store.mark_alert_sent("a")
    assert not any(store.claim_alert("a", run, later, later) for run in "23")
    assert store.sent_alerts(["a", "b"]) == {"a"}


@pytest.mark.parametrize(
    ("name", "value"), [("URL", "ftp://127.0.0.1/"), ("SECRET", ""), ("SECRET", "whsec_é")]
)
def test_a_bad_setting_is_named_and_nothing_is_sent(chat, monkeypatch, name, value):
    monkeypatch.setenv(f"SEMANTIC_LOOP_ALERT_{name}", value)
    [problem] = contest("memory", Clock()).learn().problems
    assert (f"SEMANTIC_LOOP_ALERT_{name} must" in problem, chat) == (True, [])
