"""How long release 0.1.0's selects and ingests stall while a large database migrates under them."""

import argparse
import json
import os
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from semantic_loop.stores.migrations import migrate
from tests.benchmarks.postgres import durable_postgres
from tests.support.release import FIRST_RELEASE, install_schema, unpack_code

VERBS = ("select", "ingest")

FILL = """
insert into semantic_items (id, tribe, kind, content)
select 'item-' || n, 'tribe-' || n / 50, 'hook', 'Text ' || n from generate_series(0, {items} - 1) n
union all select 'live-' || n, 'live', 'hook', 'Text ' || n from generate_series(0, 7) n;
set session_replication_role = replica;
insert into sl_picks (id, item_id, tribe, policy, strategy, probability, weighted_score, created_at,
                      expires_at)
select md5(n::text), 'item-' || n % {items}, 'tribe-' || n % {items} / 50, 'adaptive', 'explore',
       0.5, 0.5, now() - n % 5 * interval '1 day', case when n % 5 = 0 then now() + '1 day' end
from generate_series(1, {rows}) n;
insert into semantic_outcomes (id, item_id, platform, occurred_at, engagement_score, critic_score,
                               final_score)
select md5(n::text), 'item-' || n % {items}, 'x', now(), 0.5, 0.5, 0.5
from generate_series(1, {rows}) n;
insert into sl_traffic (item_id, day, picks)
select 'item-' || n % {items}, current_date - 1 - n / {items}, 1 from generate_series(1, {rows}) n
"""


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=100_000)
    parser.add_argument("--rows", type=int, default=1_000_000, help="of each large table")
    size = parser.parse_args()
    with durable_postgres() as postgres, TemporaryDirectory() as folder:
        install_schema(FIRST_RELEASE, postgres.url)
        for statement in (FILL.format(**vars(size)), "vacuum analyze", "checkpoint"):
            postgres.rows(statement)
        print(f"{size.items:,} items; {size.rows:,} each of picks, outcomes and daily counts")
        settings = os.environ | unpack_code(FIRST_RELEASE, Path(folder))
        workers = {verb: start(postgres.url, verb, settings) for verb in VERBS}

        time.sleep(10)
        began = time.time()
        applied = migrate(postgres.url)
        ended = time.time()
        time.sleep(1)

        print(f"{len(applied)} migrations took {ended - began:.1f} s")
        for worker in workers.values():
            worker.stdin.close()
        for verb, worker in workers.items():
            show(verb, json.load(worker.stdout), began)
            worker.wait()


def start(url, verb, settings):
    command = [sys.executable, "-P", Path(__file__).with_name("_upgrade_worker.py"), url, verb]
    worker = subprocess.Popen(command, env=settings, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    assert worker.stdout.readline() == b"ready\n"
    return worker


def show(verb, calls, began):
    before = [1000 * took for started, took in calls["times"] if started + took < began]
    during = [1000 * took for started, took in calls["times"] if started + took >= began]
    print(
        f"{verb}: longest {max(during):.0f} ms of {len(during)} calls, against {max(before):.0f} ms"
        f" before; medians {median(during):.1f} and {median(before):.1f} ms;"
        f" {len(calls['failures'])} failed {sorted(set(calls['failures'])) or ''}"
    )


if __name__ == "__main__":
    main()
