"""A pick as one flat row, and as a cursor into the log."""

from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from typing import Any

from semantic_loop.errors import ValidationError
from semantic_loop.models.config import LoopConfig
from semantic_loop.models.metrics import EngagementMetrics
from semantic_loop.reports.models.history import LoggedPick

_FIELDS = {
    "pick_id": "id",
    "picked_at": "created_at",
    "tribe": "tribe",
    "kind": "kind",
    "subject": "subject",
    "item_id": "item_id",
    "content": "content",
    "message": "message",
    "probability": "probability",
    "size": "size",
    "arm": "arm",
    "strategy": "strategy",
    "exposures": "exposure",
    "reward": "reward",
}
COLUMNS = tuple(_FIELDS)
"""Those that every row begins with."""

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_TICK = timedelta(microseconds=1)


def metric_columns(config: LoopConfig) -> list[str]:
    """One for every metric that the loop knows, so that all rows have the same."""
    own = (name for tribe in config.tribes.values() for name in tribe.metrics or ())
    return [*map(_column, [*EngagementMetrics.model_fields, *config.metrics, *own])]


def flat_row(pick: LoggedPick, metrics: Iterable[str]) -> dict[str, Any]:
    """No metric's name can hold a dot, so the prefixed columns clash with none."""
    row = {column: getattr(pick, field) for column, field in _FIELDS.items()}
    for column in ("probability", "exposures", "reward"):  # JSON drops the point of a whole number.
        row[column] = None if row[column] is None else float(row[column])
    row |= dict.fromkeys(metrics)
    row |= {_column(name): float(total) for name, total in pick.metrics.items()}
    return row | {f"context.{name}": pick.attributes[name] for name in sorted(pick.attributes)}


def cursor_after(pick: LoggedPick) -> str:
    return f"{(pick.created_at - _EPOCH) // _TICK}_{pick.id}"


def parse_cursor(cursor: str) -> tuple[datetime, str]:
    try:
        ticks, pick_id = cursor.split("_", maxsplit=1)
        return _EPOCH + int(ticks) * _TICK, pick_id
    except (ValueError, OverflowError):
        raise ValidationError("after: give the `next` of the page before, unchanged") from None


def _column(metric: str) -> str:
    return f"metric.{metric}" if metric in _FIELDS else metric
