"""Each release's code, surface and data, to test later ones with. `make release` records them.

The code is an archive here, since a clone may have no history to take it from.
"""

import hashlib
import json
import lzma
import os
import re
import subprocess
import tarfile
from importlib.metadata import version
from pathlib import Path

import psycopg

from semantic_loop.stores import migration_history
from semantic_loop.stores.local.binaries import postgres_bin
from semantic_loop.stores.local.database import temporary_database
from semantic_loop.stores.migration_files import migrations_folder, packaged_migrations
from tests.support.cli import run_cli
from tests.support.filled import fill
from tests.support.surface import describe_surface

ROOT = Path(__file__).parents[2]
RELEASES = ROOT / "tests" / "fixtures" / "releases"
FIRST_RELEASE = RELEASES / "0.1.0"

_CODE = ("shared", "functions", "supabase/migrations", "tests/support/*.py")
_COMMENTS_AND_PSQL = re.compile(r"^(--.*|\\(un)?restrict .*|SET transaction_timeout.*|)\n", re.M)


def migration_digests():
    return {
        migration.path.name: hashlib.sha256(migration.path.read_bytes()).hexdigest()
        for migration in packaged_migrations()
    }


def released_migrations(release):
    return json.loads((release / "migrations.json").read_bytes())


def install_schema(release, url):
    """As that release's `migrate` left it. The first kept its history in the Supabase CLI's."""
    folder = migrations_folder()
    files = {n[:14]: (folder / n).read_text(encoding="utf-8") for n in released_migrations(release)}
    with psycopg.connect(url, autocommit=True) as database:
        for statements in files.values():
            database.execute(statements.encode())
        if release != FIRST_RELEASE:
            migration_history.record(database, files)
            return
        history = "supabase_migrations.schema_migrations"
        database.execute(
            f"create schema if not exists supabase_migrations; create table if not exists {history}"
            " (version text primary key, statements text[], name text)"
        )
        for number, statements in files.items():
            database.execute(f"insert into {history} values (%s, %s)", [number, [statements]])


def restore(release, url):
    install_schema(release, url)
    with psycopg.connect(url) as database:
        database.execute("set session_replication_role = replica")  # As a restore: no triggers.
        database.execute((release / "rows.sql").read_bytes())


def unpack_code(release, folder):
    """Returns the settings under which a Python process imports it in the place of ours."""
    with tarfile.open(release / "code.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return {"PYTHONPATH": os.pathsep.join(str(folder / part) for part in ("", *_CODE[:2]))}


def archive_code(commit, folder):
    archive = subprocess.check_output(["git", "archive", commit, *_CODE], cwd=ROOT)
    (folder / "code.tar.xz").write_bytes(lzma.compress(archive))


def record(url, folder):
    """The schema is not dumped: the recorded migrations, which never change, build it."""
    fill(url)
    options = ["--data-only", "--schema=public", "--column-inserts", "--rows-per-insert=100"]
    dump = subprocess.check_output([postgres_bin() / "pg_dump", *options, url], text=True)
    folder.mkdir(parents=True)
    (folder / "rows.sql").write_text(_COMMENTS_AND_PSQL.sub("", dump), encoding="utf-8")
    (folder / "migrations.json").write_text(json.dumps(migration_digests(), indent=2) + "\n")
    (folder / "surface.txt").write_text(describe_surface(), encoding="utf-8")
    archive_code("HEAD", folder)
    os.environ["DATABASE_URL"] = url
    assert run_cli("export", folder / "export.json").code == 0


if __name__ == "__main__":
    with temporary_database() as database_url:
        record(database_url, RELEASES / version("semantic-loop"))
