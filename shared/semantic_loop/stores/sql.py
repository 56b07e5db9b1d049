"""The store in Postgres. Each method calls one `sl_*` function.

Every function loads all of its parts. So each part names its models through its feature's package,
which loads them on first use, and a cold start does not pay for them.
"""

from collections.abc import Iterator, Sequence
from typing import Any

from semantic_loop.access.store.sql import SqlKeys
from semantic_loop.alerts.store.sql import SqlAlerts
from semantic_loop.breeding.store.sql import SqlBreeding
from semantic_loop.changes.store.sql import SqlChanges
from semantic_loop.core.store.lookups import Lookups
from semantic_loop.core.store.sql.contexts import SqlContexts
from semantic_loop.core.store.sql.events import SqlEvents
from semantic_loop.core.store.sql.items import SqlItems
from semantic_loop.core.store.sql.jobs import SqlJobs
from semantic_loop.core.store.sql.outcomes import SqlOutcomes
from semantic_loop.core.store.sql.picks import SqlPicks
from semantic_loop.core.store.sql.rewrites import SqlRewrites
from semantic_loop.curation.store.sql import SqlCuration
from semantic_loop.platforms.store.sql import SqlPosts
from semantic_loop.reports.store.sql import SqlActivity
from semantic_loop.reports.store.sql_history import SqlHistory
from semantic_loop.routing.store.sql import SqlRoutes
from semantic_loop.signals.store.sql import SqlSignals

PAGE = 250

TABLES = (
    "semantic_items",
    "semantic_item_scores",
    "sl_item_versions",
    "semantic_outcomes",
    "sl_posts",
    "sl_picks",
    "sl_pick_contexts",
    "sl_void_picks",
    "sl_traffic",
    "sl_assignments",
    "sl_event_ids",
    "sl_events",
    "sl_event_batches",
    "sl_variants",
    "sl_retirements",
    "sl_tallies",
    "sl_post_events",
    "sl_waiting_outcomes",
    "sl_polls",
    "sl_routes",
    "sl_route_set",
    "sl_route_vectors",
    "sl_route_corrections",
    "sl_conversations",
    "sl_unmatched",
    "sl_message_subjects",
    "sl_tribes",
    "sl_signals",
    "sl_signal_details",
    "sl_snapshots",
    "sl_models",
    "sl_runs",
    "sl_keys",
    "sl_tombstones",
    "sl_renames",
    "sl_changes",
    "sl_alerts",
)
"""All that a loop stores but its leases and tokens, each table after those that it refers to."""


class SqlStore(
    SqlItems,
    SqlOutcomes,
    SqlPicks,
    SqlContexts,
    SqlEvents,
    SqlJobs,
    SqlRewrites,
    SqlPosts,
    SqlRoutes,
    SqlSignals,
    SqlBreeding,
    SqlActivity,
    SqlHistory,
    SqlKeys,
    SqlCuration,
    SqlChanges,
    SqlAlerts,
    Lookups,
):
    """A subclass supplies the transport. Backups move whole tables out and back in."""

    def dump_rows(self, table: str) -> Iterator[dict[str, Any]]:
        page: dict[str, Any] = {"table": table, "limit": PAGE}
        while rows := self._call("sl_dump_rows_v1", page):
            yield from rows
            page["after"] = rows[-1]

    def load_rows(self, table: str, rows: Sequence[dict[str, Any]]) -> int:
        """Return how many were stored. One that refers to a missing row is left out."""
        return int(self._call("sl_load_rows_v1", {"table": table, "rows": rows})["loaded"])
