from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

from semantic_loop import create_loop
from semantic_loop.signals.models.playbook import Lesson, Playbook, Survey
from semantic_loop.signals.models.signals import Progress, Signal, TribeState
from tests.support.clock import START

LATER = START + timedelta(minutes=5)


def said(kind="success", **fields):
    return Signal(type=kind, evidence="Grüße 👋", created_at=START, **fields)


def test_signals_are_numbered_per_tribe_and_come_back_as_they_went_in(store):
    first = said(confidence=0.1 + 0.2, source="self", pick_id="p", item_id="i", subject="s")
    store.add_signals("a", "one", [first, said("confusion")])
    store.add_signals("b", "one", [said()])
    backlog = store.add_signals("a", "two", [said("gratitude")])

    assert [signal.number for signal in backlog.signals] == [1, 2, 3]
    assert backlog.signals[0] == first.replace(number=1)
    assert (backlog.ledger.signals, backlog.ledger.first_signal_at) == (3, START)
    assert [signal.type for signal in store.read_signals("a", 1, 1)] == ["confusion"]


def test_snippets_and_wordless_signals_come_back_whole_but_a_backlog_has_no_snippets(store):
    thumb = Signal(type="thumbs_up", user_snippets=['"{a}", b\\'], pick_id="p", created_at=START)
    store.add_signals("a", "one", [said()])
    for _ in "12":
        backlog = store.add_signals("a", "two", [said(assistant_snippets=["x", "y"]), thumb])

    assert store.get_signals("a", [3, 99]) == [thumb.replace(number=3)]
    assert store.read_signals("a", 1, 1)[0].assistant_snippets == ("x", "y")
    assert (
        backlog.by_pick["p"] == backlog.signals[2:] == (thumb.replace(number=3, user_snippets=()),)
    )
    assert store.get_backlog("a").signals == backlog.signals


def test_a_repeated_batch_adds_nothing_but_still_shows_its_pick(store):
    store.add_signals("a", "one", [said(pick_id="p")])
    store.save_state("a", TribeState(signals=1))

    again = store.add_signals("a", "one", [said(pick_id="p")])

    assert (again.duplicate, again.ledger.signals, again.signals) == (True, 1, ())
    assert len(again.by_pick["p"]) == 1


def test_concurrent_batches_leave_no_gap_and_no_double(store):
    with ThreadPoolExecutor(8) as pool:
        added = list(pool.map(lambda n: store.add_signals("a", str(n % 8), [said()]), range(16)))

    assert sum(backlog.duplicate for backlog in added) == 8
    assert [signal.number for signal in store.read_signals("a", 0, 99)] == list(range(1, 9))


def test_the_backlog_is_what_the_state_lacks_with_all_that_was_said_of_those_picks(store):
    store.add_signals("a", "one", [said(pick_id="p"), said(pick_id="q"), said(pick_id="p")])
    store.save_state("a", TribeState(mood=0.9, signals=2))
    store.save_state("a", TribeState(mood=0.1, signals=1))

    backlog = store.get_backlog("a")

    assert [signal.number for signal in backlog.signals] == [3]
    assert {pick: len(signals) for pick, signals in backlog.by_pick.items()} == {"p": 2}
    assert store.get_models(["state:a"])["state:a"]["mood"] == 0.9


def test_a_ledger_is_open_until_its_signals_are_applied_and_deeply_read(store):
    for tribe, applied, read in (("unapplied", 0, 1), ("unread", 1, 0), ("done", 1, 1)):
        store.add_signals(tribe, "one", [said()])
        store.save_state(tribe, TribeState(signals=applied))
        store.lease_tribe_record(tribe, "me", START, LATER)
        store.commit_reflection("me", Progress(deep_read=read), Playbook(tribe=tribe))

    assert {ledger.tribe for ledger in store.open_ledgers()} == {"unapplied", "unread"}


def test_hotspots_count_recent_signals_by_item_and_type(store):
    create_loop(store=store).seed([{"id": name, "content": name * 100} for name in "xyz"])
    signals = [said(item_id="z"), said(item_id="x"), said(), said(item_id="z")]
    store.add_signals("a", "one", [*signals, said(item_id="y"), said("confusion", item_id="y")])

    hotspots = store.find_hotspots("a", after=1, limit=2)

    assert [(spot.item_id, spot.counts) for spot in hotspots] == [
        ("y", {"success": 1, "confusion": 1}),
        ("x", {"success": 1}),
    ]
    assert hotspots[0].excerpt == "y" * 80


def test_a_tribe_record_has_one_holder_until_it_is_committed(store):
    book = Playbook(tribe="a", lessons=[Lesson(text="Be brief", confidence=0.5, created_at=START)])
    assert store.lease_tribe_record("a", "me", START, LATER).playbook == Playbook(tribe="a")
    assert store.lease_tribe_record("a", "you", START, LATER) is None

    assert store.commit_reflection("me", Progress(reflections=1), book)
    assert store.commit_reflection("me", Progress(reflections=1), book)

    record = store.lease_tribe_record("a", "you", START, LATER)
    assert (record.playbook, record.ledger.progress.reflections) == (book, 1)


def test_a_holder_whose_lease_was_taken_over_commits_nothing(store):
    store.lease_tribe_record("a", "slow", START, LATER)
    assert store.lease_tribe_record("a", "next", LATER, LATER + timedelta(minutes=5))

    assert not store.commit_reflection("slow", Progress(reflections=1), Playbook(tribe="a"))
    assert store.get_tribe_record("a").ledger.progress.reflections == 0


def test_a_survey_goes_stale_when_its_tribes_results_or_wording_change(store):
    def surveyed():
        stale = store.stale_surveys()
        store.put_surveys({tribe: Survey(stamp=str(n)) for tribe, (_, n, _) in stale.items()})
        return set(stale)

    loop = create_loop(store=store)
    loop.seed([{"id": name, "content": name, "tribe": name} for name in "abc"])
    for name in "ab":
        loop.ingest(name, "site", {"views": 100, "likes": 5}, id=name)
    assert (surveyed(), surveyed()) == ({"a", "b"}, set())

    loop.seed([{"id": "a", "content": "reworded?", "tribe": "a"}])
    assert surveyed() == {"a"}
    loop.ingest("a", "site", {"views": 100, "likes": 9})
    loop.retract("b")
    assert (surveyed(), surveyed()) == ({"a", "b"}, set())


def test_the_loops_survey_is_the_sum_of_the_tribes(store):
    store.put_surveys({"a": Survey(contrasts={"question": (9, 9)})})
    store.put_surveys(
        {
            "a": Survey(contrasts={"question": (1, -2.5), "link": (1, 1)}),
            "b": Survey(contrasts={"question": (3, 1e-7)}),
        }
    )
    store.total_surveys()

    total = store.get_tribe_record("unheard of").loop_survey.contrasts
    assert total == {"question": pytest.approx((4, -2.5 + 1e-7), abs=1e-12), "link": (1, 1)}
