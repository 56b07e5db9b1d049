"""What only a real database shows: its indexes, its round trips, other processes and outages."""

import socket
import subprocess
import sys

import httpx
import numpy as np
import psycopg
import pytest

from semantic_loop import SupabaseRpcStore, UnavailableError, create_loop
from tests.support.embedders import LetterEmbedder


def test_a_large_pool_uses_the_index_and_a_small_one_beside_it_misses_nothing(database_url):
    draw, query = np.random.default_rng(1), np.eye(256)[0]

    def around(centre, count):
        vectors = np.tile(centre, (count, 1))
        vectors[:, 1:5] = draw.normal(0, 0.3, (count, 4))
        return vectors

    pools = {"big": around(query, 2100), "small": around(-query, 10)}
    with create_loop(store=database_url) as loop:
        for tribe, vectors in pools.items():
            rows = enumerate(vectors.tolist())
            loop.seed({"content": str(n), "tribe": tribe, "embedding": v} for n, v in rows)
        with psycopg.connect(database_url) as database:
            database.execute("analyze")
            database.execute("select from sl_match_items('big', null, %s)", [str(query.tolist())])
            scans = "select pg_stat_get_xact_numscans('sl_items_by_vector_256'::regclass)"
            assert database.execute(scans).fetchone() == (1,)

        for tribe, vectors in pools.items():
            found = loop.store.retrieve({"tribe": tribe, "query_vector": query.tolist()})
            exact = np.argsort(-(vectors @ query) / np.linalg.norm(vectors, axis=1))[:8]
            assert [int(candidate.item.content) for candidate in found] == exact.tolist()


def test_round_trips_stay_within_their_budgets(supabase_api):
    requests = []
    client = httpx.Client(event_hooks={"request": [requests.append]})
    store = SupabaseRpcStore(
        url=supabase_api.url, service_role_key=supabase_api.secret_key, http_client=client
    )

    def trips(action):
        requests.clear()
        action()
        return len(requests)

    with create_loop(store=store, embedding=LetterEmbedder()) as loop:
        items = [{"id": str(n), "content": f"hook {n}"} for n in range(1000)]
        assert 1 <= trips(lambda: loop.seed(items)) <= 10
        assert trips(lambda: loop.select("hook", subject="u")) == 2
        pick = loop.select()
        assert trips(lambda: loop.ingest(None, "x", pick_id=pick.id, post_id="p")) == 2


def test_a_pick_can_be_ingested_at_once_from_another_process(database_url):
    picker = (
        "import sys, semantic_loop; loop = semantic_loop.create_loop(store=sys.argv[1])\n"
        "for _ in range(30): print(loop.select().id, flush=True)"
    )
    with create_loop(store=database_url) as loop:
        [item] = loop.seed([{"content": "hook"}])
        command = [sys.executable, "-c", picker, database_url]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
            for line in process.stdout:
                loop.ingest(None, "x", pick_id=line.strip())

        assert loop.store.get_aggregate(item.id).attempts == 30


def test_a_dump_of_the_tables_counts_the_outcomes_that_were_queued(sql_store, database_url):
    loop = create_loop(store=sql_store)
    [item] = loop.seed([{"content": "hook"}])
    with psycopg.connect(database_url) as rival:
        rival.execute("select sl_lock_items(%s)", [[item.id]])
        loop.ingest(item.id, "x")
        assert rival.execute("table sl_queued_outcomes").rowcount == 1

    assert [row["attempts"] for row in sql_store.dump_rows("semantic_item_scores")] == [1]
    assert [row["status"] for row in sql_store.dump_rows("semantic_outcomes")] == ["counted"]


def test_a_dropped_idle_connection_is_replaced_unnoticed(database_url):
    with create_loop(store=database_url) as loop, psycopg.connect(database_url) as database:
        [item] = loop.seed([{"content": "hook"}])
        ended = database.execute(
            "select pg_terminate_backend(pid, 5000) from pg_stat_activity"
            " where query like 'set local statement_timeout%sl_put_items%'"
        )

        assert (True,) in ended.fetchall()
        assert loop.ingest(item.id, "x").aggregate.attempts == 1


@pytest.mark.parametrize("transport", ["psycopg", "supabase"])
def test_an_outage_is_an_error_that_hides_the_secret(transport):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = "{}:{}".format(*closed.getsockname())
        store = {
            "psycopg": f"postgresql://user:hunter2@{address}/db",
            "supabase": {
                "provider": "supabase",
                "url": f"http://{address}",
                "serviceRoleKey": "hunter2",
            },
        }[transport]
        with create_loop(store=store) as loop, pytest.raises(UnavailableError) as raised:
            loop.ingest("item", "x")

    assert "hunter2" not in str(raised.value)


def test_old_assignments_are_found_by_an_index(database_url):
    with psycopg.connect(database_url) as database:
        database.execute("set enable_seqscan = off")
        plan = database.execute("explain select key from sl_assignments where seen_at < now()")
        assert "sl_assignments_by_age" in str(plan.fetchall())


def test_closing_the_store_leaves_the_callers_client_open():
    with httpx.Client() as client:
        url = "http://127.0.0.1:1"
        SupabaseRpcStore(url=url, service_role_key="dummy", http_client=client).close()

        assert not client.is_closed
