"""The export file: a JSON array with one member to a line, so that it streams both ways.

The first member is a `Header`. Each of the others is `{"table": …, "row": {…}}`.
"""

import json
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from itertools import groupby, islice
from pathlib import Path
from typing import Any, Literal, TextIO
from uuid import uuid4

from semantic_loop.errors import ConfigurationError, ConflictError, ValidationError
from semantic_loop.loop import SemanticLoop
from semantic_loop.models.base import Model
from semantic_loop.stores.migration_files import packaged_migrations
from semantic_loop.stores.sql import PAGE, TABLES, SqlStore

_USERS_TABLES = ("semantic_items", "sl_routes", "sl_tallies", "sl_signals")


class Header(Model):
    format: Literal["semantic-loop export"]
    id: str
    schema_version: str
    exported_at: datetime


class _Member(Model):
    table: str
    row: dict[str, Any]


def export(loop: SemanticLoop, file: TextIO) -> Counter[str]:
    """Write every row, and return how many each table had."""
    store, counts = _sql_store(loop), Counter[str]()
    header = Header(
        format="semantic-loop export",
        id=str(uuid4()),
        schema_version=_schema_version(store),
        exported_at=datetime.now(UTC),
    )
    file.write(f"[{json.dumps(header.to_json())}")
    store.batch_events(None, None, 0)  # Counts the queued outcomes, and no event.
    for table in TABLES:
        for row in store.dump_rows(table):
            if table == "semantic_outcomes" and not (row["post_id"] or row["provisional"]):
                # The queue is not exported, so one that has joined it since is written as counted.
                row["status"] = row["status"].replace("superseded", "counted")
            file.write(f",\n{json.dumps({'table': table, 'row': row})}")
            counts[table] += 1
    file.write("\n]\n")
    return counts


def load(loop: SemanticLoop, path: Path, advance: Callable[[float], None]) -> Counter[str]:
    """Fill an empty database, or finish filling it. Return the rows stored in each table."""
    store, counts = _sql_store(loop), Counter[str]()
    header = _check(path)
    if header.schema_version > _schema_version(store):
        raise ConfigurationError("the export is newer than this database; upgrade, then migrate")
    members = (_Member.parse(member) for member in islice(_members(path, advance), 1, None))
    with _claimed(store, header):
        for table, group in groupby(members, key=lambda member: member.table):
            rows = (member.row for member in group)
            while page := list(islice(rows, PAGE)):
                stored = store.load_rows(table, page)
                counts.update({table: stored, "left_out": len(page) - stored})
    return +counts


def _check(path: Path) -> Header:
    """Read the whole file first, so that a damaged one changes nothing."""
    members = _members(path, lambda _: None)
    header = Header.parse(next(members), f"{path} is not an export: header")
    for line, member in enumerate(members, 2):
        if _Member.parse(member, f"{path}, line {line}").table not in TABLES:
            raise ValidationError(f"{path}, line {line}: this version has no such table; upgrade")
    return header


def _members(path: Path, advance: Callable[[float], None]) -> Iterator[object]:
    with path.open("rb") as file:
        encoding = json.detect_encoding(file.read(4))  # PowerShell redirects output as UTF-16.
    number = 0
    try:
        with path.open(encoding=encoding) as lines:
            for number, line in enumerate(lines, 1):
                advance(len(line))
                if number > 1 and line.strip() == "]":
                    return
                yield json.loads(line.strip().removeprefix("[").removesuffix(","))
    except (ValueError, RecursionError):
        problem = f"line {number} is not as `export` writes it"
    else:
        problem = "it ends too soon"
    raise ValidationError(f"{path}: {problem}; export again, and load the file unedited")


@contextmanager
def _claimed(store: SqlStore, header: Header) -> Iterator[None]:
    """Refuse a database that holds anything, unless it is an unfinished load of this export."""
    now = datetime.now(UTC)
    lease = store.take_lease("load", "load", now, now)  # Only its cursor matters.
    used = any(next(store.dump_rows(table), None) for table in _USERS_TABLES)
    if lease is None or (used and lease.cursor.get("export") != header.id):
        raise ConflictError("the database is not empty; load an export into a new one")
    store.save_lease(lease.replace(cursor={"export": header.id}))
    yield
    store.save_lease(lease.replace(cursor={}))


def _schema_version(store: SqlStore) -> str:
    ours = {migration.version for migration in packaged_migrations()}
    return max(ours.intersection(store.schema_versions()), default="")


def _sql_store(loop: SemanticLoop) -> SqlStore:
    if not isinstance(loop.store, SqlStore):
        raise ConfigurationError("store: only a database can be exported or loaded")
    return loop.store
