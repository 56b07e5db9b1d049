"""Claims that a person writes, snapshots, and rollback."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import psycopg
import pytest

from semantic_loop import (
    ConflictError,
    NotFoundError,
    UnavailableError,
    ValidationError,
    create_loop,
)
from semantic_loop.signals import editing
from semantic_loop.signals.rules.playbook import snapshots
from semantic_loop.stores.sql import TABLES
from tests.support.backends import on_each_backend
from tests.support.chat import ScriptedChat
from tests.support.clock import START, Clock
from tests.support.headlines import QUESTIONS_LOSE, run_tests

PROCESS = {"name": "Refunds", "triggers": ["refund"], "steps": ["Give the date."]}
SAID = {
    "type": "gratitude",
    "evidence": "Thanks, from Zebedee",
    "user_snippets": ["Zebedee here"],
    "assistant_snippets": ["Hello Zebedee"],
}


def judging(verdict, **proposal):
    """A model that finds the same in every signal, about every claim."""

    def answer(data):
        numbers = [signal["number"] for signal in data["signals"]]
        tests = [
            {"framework_id": claim["id"], "signal": number, "verdict": verdict}
            for claim in data["frameworks"]
            for number in numbers
        ]
        return {"tests": tests, "exemplars": numbers, "insight": ""} | proposal

    return ScriptedChat(answer)


def hear(loop, count=1, **about):
    loop.signal([SAID] * count, wait=False, **about)
    loop.reflect(tier="deep")


@on_each_backend
def test_a_persons_claims_start_as_hypotheses_and_a_repeat_changes_nothing(store):
    loop = create_loop(store=store, now=Clock())
    book = loop.teach(["Be  brief.", PROCESS], tribe="a")

    assert [(c.name, c.kind, c.source, c.confidence, c.status) for c in book.live] == [
        ("Be brief.", "mental_model", "seed", 0.3, "questioning"),
        ("Refunds", "process", "seed", 0.3, "questioning"),
    ]
    assert loop.teach(["Be brief.", PROCESS], tribe="a") == book == loop.playbook(tribe="a")
    assert loop.playbook(tribe="b").frameworks == ()


def test_evidence_outlasts_a_typo_but_not_a_rewrite():
    loop = create_loop(chat=judging("confirmed"))

    def taught(description):
        [claim] = loop.teach([{"name": "Length", "description": description}]).live
        return claim.version, len(claim.evidence)

    taught("Keep replies breif.")
    hear(loop, 5)
    assert (taught("Keep replies brief."), taught("Explain in full.")) == ((2, 5), (3, 0))


def test_teaching_again_revives_what_a_person_retired_but_not_what_the_evidence_did():
    loop = create_loop(chat=judging("contradicted"))
    loop.teach(["Open with a pun."])
    assert loop.teach(retire=["open with a pun"]).live == ()
    assert len(loop.teach(["Open with a pun."]).live) == 1

    hear(loop, 10)
    assert loop.teach(["Open with a pun."]).live == ()


def test_a_lesson_and_an_exemplar_can_be_retired():
    hear(loop := create_loop(chat=judging("confirmed", lessons=[{"text": "Use names."}])))
    assert "Use names." in loop.briefing()

    loop.teach(retire=["use names.", "signal:1"])
    assert loop.briefing() == ""


@pytest.mark.parametrize(
    ("arguments", "error", "words"),
    [
        ({"claims": "Be brief."}, ValidationError, "must be a list"),
        ({"claims": ["Fine.", "x" * 401]}, ValidationError, r"claims\[1\].name.*400"),
        ({"claims": ["?!"]}, ValidationError, "a letter"),
        ({"claims": [{"name": "A", "steps": ["b"]}]}, ValidationError, "triggers"),
        ({"claims": ["Refunds", PROCESS]}, ValidationError, "its own"),
        ({"claims": [f"Rule {n}" for n in range(50)]}, ValidationError, "retire some"),
        ({"claims": ["Fine."], "retire": ["Be bold"]}, NotFoundError, r"retire\[0\]"),
    ],
)
def test_bad_teaching_is_refused_by_name_and_changes_nothing(arguments, error, words):
    loop = create_loop(now=Clock())
    before = loop.teach(["Be brief."])
    with pytest.raises(error, match=words):
        loop.teach(**arguments)
    assert loop.playbook() == before


def test_people_who_teach_at_once_lose_nothing(store):
    loop = create_loop(store=store)
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda name: loop.teach([name]), "abc"))
    assert sorted(claim.name for claim in loop.playbook().live) == list("abc")


def test_teaching_during_a_long_reflection_says_to_try_again(monkeypatch):
    monkeypatch.setattr(editing, "_PAUSE_SECONDS", 0)
    loop = create_loop(now=Clock())
    loop.store.lease_tribe_record("default", "a reflection", START, START + timedelta(minutes=5))
    with pytest.raises(UnavailableError, match="try again"):
        loop.teach(["Be brief."])


def test_a_rollback_brings_back_all_that_was_learned_and_can_be_undone(store):
    def learned(book):
        return book.frameworks, book.lessons, book.exemplars

    chat = judging("confirmed", lessons=[{"text": "Use names."}])
    loop = create_loop(store=store, chat=chat, now=Clock())
    loop.teach([PROCESS])
    hear(loop)
    good = loop.playbook()
    chat.answers = judging("contradicted", lessons=[{"text": "Be rude."}]).answers
    hear(loop, 2)
    bad = loop.playbook()
    assert [(s.number, s.before, s.lessons) for s in bad.snapshots] == [
        (3, "deep", 1),
        (2, "deep", 0),
        (1, "teach", 0),
    ]

    assert learned(back := loop.rollback(3)) == learned(good) != learned(bad)
    assert loop.rollback(3) == back
    assert learned(loop.rollback(4)) == learned(bad)


@on_each_backend
def test_retiring_an_exemplar_and_a_lesson_again_changes_nothing(store):
    loop = create_loop(store=store, now=Clock())
    loop.seed([{"content": "Be kind"}])
    praise = {"type": "thumbs_up", "user_snippets": ["Why?"], "assistant_snippets": ["Because."]}
    loop.signal([praise] * 3, pick_id=loop.select().id)
    loop.reflect(tier="deep")
    names = [loop.playbook().exemplars[0].id, loop.playbook().lessons[0].text]

    first = loop.teach(retire=names)

    assert (first.exemplars, first.lessons, loop.teach(retire=names)) == ((), (), first)


@on_each_backend
def test_only_the_latest_snapshots_are_kept_and_no_change_takes_none(store, monkeypatch):
    monkeypatch.setattr(snapshots, "SNAPSHOTS_KEPT", 2)
    loop = create_loop(store=store)
    for number in range(3):
        loop.teach([f"Rule {number}"])
    loop.reflect()

    assert [each.number for each in loop.playbook().snapshots] == [3, 2]
    for tribe, number in (("default", 1), ("other", 2)):
        with pytest.raises(NotFoundError, match="lists the last 20"):
            loop.rollback(number, tribe=tribe)


def test_measured_claims_are_neither_retired_nor_rolled_back():
    loop = create_loop()
    loop.teach(["Be brief."])
    run_tests(loop, 10)
    loop.reflect()

    with pytest.raises(ConflictError, match="measured"):
        loop.teach(retire=[QUESTIONS_LOSE])
    assert [claim.id for claim in loop.rollback(1).live] == [QUESTIONS_LOSE]


def test_exemplars_and_snapshots_keep_no_words_so_erasing_a_signal_is_enough(database_url):
    with create_loop(store=database_url, chat=judging("confirmed")) as loop:
        loop.teach(["Be brief."])
        hear(loop, subject="z")
        loop.rollback(1)
        with psycopg.connect(database_url) as database:
            database.execute("update sl_signals set evidence = '-' where subject = 'z'")
            database.execute("delete from sl_signal_details")

        assert "Zebedee" not in str([*map(list, map(loop.store.dump_rows, TABLES))])
        book = loop.rollback(3)
        assert (book.exemplars, book.live[0].evidence[0].note) == ((), "-")
