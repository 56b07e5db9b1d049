"""Finding what calls for an alert, and delivering it at least once.

An alert whose answer is lost is sent again under the same id, by which a receiver can drop it.
"""

from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from typing import TYPE_CHECKING
from uuid import uuid4

from semantic_loop import platforms, reports
from semantic_loop.alerts import rules
from semantic_loop.alerts.context import ALERT_URL, AlertContext
from semantic_loop.breeding.models import MAX_VARIANTS, VariantQuery
from semantic_loop.core.jobs import Run
from semantic_loop.reports.models.activity import ActivityRequest

if TYPE_CHECKING:
    from semantic_loop.alerts.destination import Destination

_MAX_PER_RUN = 20
_LEASE = timedelta(minutes=1)
_OVERLAP = timedelta(minutes=10)  # For results that were being stored, and for clocks that differ.
_FIRST_LOOK = timedelta(days=7)
_PLATFORMS = 100
_MAX_TRIBES_ASKED = 100  # With more, the whole loop's traffic decides.
_CURSOR = "alerts"


def send_alerts(context: AlertContext, run: Run) -> None:
    """The `learn` step. Alerts follow from the stored state, so one that fails is found again."""
    settings = context.read_settings()
    if not settings.get(ALERT_URL, "").strip():
        return
    from semantic_loop.alerts.destination import Destination

    destination, now = Destination.of(settings), context.now()
    if not _send(context, run, destination, _of_whole_loop(context, now)):
        return
    # Each pass reads the tribes that have had results since the last one began.
    cursor = run.cursor[_CURSOR] = dict(run.cursor.get(_CURSOR, {}))
    since = datetime.fromisoformat(cursor.setdefault("since", (now - _FIRST_LOOK).isoformat()))
    cursor.setdefault("began", (now - _OVERLAP).isoformat())
    done = cursor.get("done", "")
    for tribe in sorted(t for t in context.store.active_tribes(since) if t > done):
        if run.out_of_time():
            return
        guardrails = context.config.for_tribe(tribe).guardrails
        alerts = rules.of_report(reports.report(context, tribe), guardrails)
        if not _send(context, run, destination, alerts):
            return
        cursor["done"] = tribe
    run.cursor[_CURSOR] = {"since": cursor["began"]}


def _of_whole_loop(context: AlertContext, now: datetime) -> Iterator[rules.Alert]:
    yield from rules.of_tokens(platforms.token_statuses(context), now)
    yield from _of_silence(context, now)
    yield from rules.of_variants(context.store.list_variants(VariantQuery(limit=MAX_VARIANTS)))


def _of_silence(context: AlertContext, now: datetime) -> list[rules.Alert]:
    """A platform is quiet only if one of its own tribes expects results, and none has had any."""
    since = now - rules.LOOKS_BACK

    def within(tribe: str | None) -> list[rules.Alert]:
        traffic = ActivityRequest(
            tribe=tribe, since=since.date(), by="tribe", leaders=0, picks=0, platforms=_PLATFORMS
        )
        return [*rules.of_silence(context.store.read_activity(traffic), now)]

    found = within(None)
    if not found or len(tribes := context.store.active_tribes(since)) > _MAX_TRIBES_ASKED:
        return found
    expected = {alert.data["platform"] for tribe in tribes for alert in within(tribe)}
    return [alert for alert in found if alert.data["platform"] in expected]


def _send(
    context: AlertContext, run: Run, destination: "Destination", alerts: Iterable[rules.Alert]
) -> bool:
    """Return whether all have now been delivered."""
    alerts = list(alerts)
    sent = context.store.sent_alerts([alert.id for alert in alerts]) if alerts else set()
    for alert in (alert for alert in alerts if alert.id not in sent):
        now = context.now()
        if run.counts["alerts_sent"] >= _MAX_PER_RUN or run.out_of_time():
            return False
        if not context.store.claim_alert(alert.id, str(uuid4()), now, now + _LEASE):
            return False
        destination.post(alert, now)
        context.store.mark_alert_sent(alert.id)
        run.counts["alerts_sent"] += 1
    return True
