"""A row's totals as a reading, and which of two readings is the later where no clock says."""

import hashlib
from collections.abc import Collection, Mapping
from datetime import datetime, timedelta

from semantic_loop.core.rules.engagement import exposures
from semantic_loop.imports.models import STAND_IN, Export, ExportedPost, is_imported
from semantic_loop.models.ingestion import IngestSnapshot
from semantic_loop.models.metrics import EngagementMetrics
from semantic_loop.models.outcomes import OutcomeInput, OutcomeSignal, Post
from semantic_loop.platforms.models import Reading

_SEEN = ("views", "impressions")
_REDATED = timedelta(days=2)  # More than time zones, or a dropped time of day, account for.
_NO_METRICS = EngagementMetrics()


def reading_of(
    post: ExportedPost, link: Post | None, export: Export, read_at: datetime | None = None
) -> OutcomeInput:
    """Its id is the same whenever the same totals are imported."""
    known_as = link or post
    day = post.published_at and post.published_at.date()
    totals = {name: float(value) for name, value in post.metrics.items()}
    facts = f"{known_as.platform} {known_as.post_id} {day} {export.as_of} {sorted(totals.items())}"
    return OutcomeInput.parse(
        {
            "id": _reading_id(facts),
            "platform": known_as.platform,
            "post_id": known_as.post_id,
            "metrics": _NO_METRICS.replace(**totals),  # They were checked as they were read.
            "occurred_at": read_at,
            "published_at": post.published_at,
            "item_id": None if link or not post.encoded_text else post.item_id,
        }
    )


def after_move(reading: OutcomeInput, stored: IngestSnapshot) -> OutcomeInput:
    """Totals that were retracted under a wrong link take a new id, to count under the right one."""
    known = stored.known.get(reading.id or "")
    link = stored.posts.get((reading.platform, reading.post_id or ""))
    if not (known and link) or known.outcome.item_id == link.item_id:
        return reading
    return reading.replace(id=_reading_id(f"{reading.id} {link.item_id}"))


def _reading_id(facts: str) -> str:
    return STAND_IN + hashlib.sha256(facts.encode()).hexdigest()[:32]


def growth(before: Mapping[str, float], after: Mapping[str, float]) -> int:
    """1 if the totals grew or gained a metric, -1 if they shrank, and 0 if they cannot tell.

    Views never fall, so they decide. Likes can be taken back or corrected, so fewer of them
    on the same views proves nothing.
    """
    shared = (before.keys() & after.keys()) - {"avg_watch_seconds"}
    seen = next((name for name in _SEEN if name in shared), None)
    if seen and after[seen] != before[seen]:
        return 1 if after[seen] > before[seen] else -1
    change = sum(after[name] - before[name] for name in shared)
    if change < 0:
        return 0 if seen else -1
    return int(change > 0 or before.keys() < after.keys())


def reading_time(
    post: ExportedPost, stored: OutcomeSignal | None, export: Export
) -> datetime | None:
    """When to date the export's totals, or None if the stored ones are newer.

    A file's date changes whenever it is copied or saved, so it decides only where neither the
    user nor the totals do.
    """
    read_at = export.as_of or max(export.saved_at, post.published_at or export.saved_at)
    if stored is None or stored.provisional:
        return read_at
    grown = 0 if export.as_of else growth(stored.metrics.counts(), post.metrics)
    if grown > 0:
        return max(read_at, stored.occurred_at)
    return read_at if grown == 0 and read_at >= stored.occurred_at else None


def is_unchanged(post: ExportedPost, stored: OutcomeSignal | None) -> bool:
    if stored is None or stored.provisional:
        return False
    if post.published_at and not stored.published_at and is_imported(stored):
        return False  # An earlier import left it undated.
    dates = post.published_at, stored.published_at
    redated = dates[0] and dates[1] and abs(dates[0] - dates[1]) > _REDATED
    return not redated and post.metrics.items() <= stored.metrics.counts().items()


def kept_counts(
    metrics: EngagementMetrics, stored: OutcomeSignal | None, own: Collection[str]
) -> dict[str, float]:
    """What the stored totals have and the file lacks, which stays as it does after a poll.

    A file with the last import's views corrects that import, as with another `--map`, and so
    keeps nothing of it.
    """
    if stored and is_imported(stored) and exposures(stored.metrics) == exposures(metrics):
        return {}
    return Reading(metrics=metrics).lacking(stored, own)
