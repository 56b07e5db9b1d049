"""The log of picks, in Postgres."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

from pydantic.alias_generators import to_camel

from semantic_loop import reports
from semantic_loop.core.store.sql.transport import Transport
from semantic_loop.models.metrics import EngagementMetrics

_NAMES = {to_camel(name): name for name in EngagementMetrics.model_fields}


class SqlHistory(Transport):
    def logged_picks(self, query: reports.LogQuery) -> list[reports.LoggedPick]:
        rows = self._call("sl_list_logged_picks_v1", dict(query))
        return [_decoded(*row) for row in rows]

    def tenures(self, tribes: Sequence[str]) -> list[reports.Tenure]:
        rows = self._call("sl_list_tenures_v1", {"tribes": tribes})
        return [
            reports.Tenure(item_id, tribe, kind, _moment(began_at), ended_at and _moment(ended_at))
            for item_id, tribe, kind, began_at, ended_at in rows
        ]


def _decoded(
    pick_id: str, created_at: str, expires_at: str | None, *rest: Any
) -> reports.LoggedPick:
    pick = reports.LoggedPick(
        pick_id, _moment(created_at), _moment(expires_at) if expires_at else None, *rest
    )
    if not pick.metrics:
        return pick
    return pick._replace(metrics={_NAMES.get(k, k): total for k, total in pick.metrics.items()})


def _moment(text: str) -> datetime:
    return datetime.fromisoformat(text).astimezone(UTC)
