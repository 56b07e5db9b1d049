"""The two promises: the public surface stays, and what a release stored still opens."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from semantic_loop import create_loop
from semantic_loop.core.rules.cells import FORMAT
from semantic_loop.stores.migrations import migrate
from tests.support.cli import run_cli
from tests.support.clock import Clock
from tests.support.embedders import LetterEmbedder
from tests.support.jobs import cells, same
from tests.support.release import (
    RELEASES,
    migration_digests,
    released_migrations,
    restore,
    unpack_code,
)
from tests.support.surface import SURFACE_FILE, describe_surface, promises

each_release = pytest.mark.parametrize("release", sorted(RELEASES.iterdir()), ids=lambda r: r.name)


def test_the_public_surface_is_the_one_on_record():
    """Additions are recorded with `make surface`."""
    assert describe_surface().splitlines() == SURFACE_FILE.read_text().splitlines()


@each_release
def test_all_that_a_release_offered_is_still_offered(release):
    offered = promises((release / "surface.txt").read_text())

    assert offered - promises(SURFACE_FILE.read_text()) == set()


def test_the_surface_lists_each_nested_model_once():
    names = [line.split()[1] for line in SURFACE_FILE.read_text().splitlines()]

    for name in ("Lift", "TribeState", "Traffic", "RouteAudit", "ImportReport", "PollingConfig"):
        assert names.count(f"{name}:") == 1, name
    assert "SemanticLoop" in names


@each_release
def test_a_released_migration_is_never_edited(release):
    assert released_migrations(release).items() <= migration_digests().items()


@each_release
def test_a_released_database_opens_whole(release, blank_database_url):
    restore(release, blank_database_url)
    migrate(blank_database_url)

    check_holds_release(blank_database_url, release)


@each_release
def test_a_released_database_serves_before_learn_and_is_as_new_after(release, blank_database_url):
    restore(release, blank_database_url)
    migrate(blank_database_url)
    clock = Clock()
    clock.advance(days=9)

    with create_loop(store=blank_database_url, now=clock, random=lambda: 0.5) as loop:
        before, pick = loop.report("t"), loop.select(tribe="t")
        assert loop.learn().problems == ()
        after, ids = loop.report("t"), [c.item.id for c in loop.store.scan_items(limit=100)]
        restated = cells(loop, ids, clock.now)
        loop.store.mark_outcomes_stale(ids)
        loop.learn()
        loop.rebuild()
        assert cells(loop, ids, clock.now) == same(restated)

    assert (pick.candidate.item.content, pick.degraded) == ("We priced it wrong", None)
    assert before.warnings == after.warnings == ()
    assert not [key for _, key, _ in restated if not key.startswith(FORMAT)]
    old, new = (report.items[0] for report in (before, after))
    assert (old.item_id, old.attempts) == (new.item_id, new.attempts)
    assert (old.exposures, old.rate) == pytest.approx((new.exposures, new.rate), rel=0.1)


@each_release
def test_a_released_export_loads_whole(release, database_url):
    os.environ["DATABASE_URL"] = database_url

    assert run_cli("load", release / "export.json", "--json").json["leftOut"] == 0

    check_holds_release(database_url, release)


@each_release
def test_a_released_program_runs_on_this_schema_and_what_it_stores_opens(
    release, database_url, tmp_path
):
    settings = unpack_code(release, tmp_path / "code") | {"DATABASE_URL": database_url}
    program = Path(__file__).parent / "support" / "released_program.py"

    done = subprocess.run(
        [sys.executable, "-P", program], env=os.environ | settings, capture_output=True, text=True
    )

    assert done.returncode == 0, done.stderr
    assert Path(done.stdout.splitlines()[-1]).is_relative_to(tmp_path)
    check_serves(database_url)


def check_holds_release(url, release):
    os.environ["DATABASE_URL"] = url
    _, *then = json.loads((release / "export.json").read_bytes())
    _, *now = run_cli("export").json
    for old in then:
        rows = [new["row"] for new in now if new["table"] == old["table"]]
        assert any(old["row"].items() <= row.items() for row in rows), old
    check_serves(url)


def check_serves(url):
    clock = Clock()
    clock.advance(days=9)
    with create_loop(store=url, embedding=LetterEmbedder(), now=clock) as loop:
        page = loop.overview(tribe="t")
        assert page.items[0].content == "We priced it wrong"
        assert all([page.picks, page.variants, page.playbooks, loop.content_gaps()])
        assert loop.ingest(None, "x", pick_id=page.picks[-1].id, id="new").counted
        assert loop.ingest(page.items[0].item_id, "x", id="1 We priced it wrong").duplicate
        assert loop.select("the price", route=True).routing.chosen == "t"
        assert loop.learn().problems == ()
