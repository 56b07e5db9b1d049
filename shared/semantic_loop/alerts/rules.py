"""What calls for an alert, and what each says."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, datetime, timedelta
from itertools import groupby
from typing import Literal, NamedTuple

from semantic_loop.breeding.models import Variant
from semantic_loop.models.outcomes import SIGNALS_PLATFORM
from semantic_loop.platforms.models import TokenStatus
from semantic_loop.reports.models.activity import Activity
from semantic_loop.reports.models.report import Report

LOOKS_BACK = timedelta(days=21)
"""How much traffic is needed to tell whether results have gone quiet."""

_QUIET, _LONG_QUIET = timedelta(hours=48), timedelta(days=14)
_STEADY_DAYS = 5  # Of the seven up to the last result.
_TOKEN_NOTICE = timedelta(days=7)
_QUOTED = 200


class Alert(NamedTuple):
    type: Literal["winner", "guardrail", "quiet", "token", "variants"]
    occasion: tuple[object, ...]
    """Tells it from every other of its type. One occasion is announced once."""
    text: str
    data: Mapping[str, object]

    @property
    def id(self) -> str:
        named = json.dumps([self.type, *self.occasion], default=str)
        return f"msg_{hashlib.sha256(named.encode()).hexdigest()[:32]}"


def of_report(report: Report, guardrails: Mapping[str, object]) -> Iterator[Alert]:
    """A new text under an old id is a new occasion, and so is a new limit."""
    for row in report.items:
        data, occasion = {"tribe": row.tribe, "itemId": row.item_id}, (row.item_id, row.content)
        if row.guardrail:
            text = f"{_quoted(row.content)} is held back in {row.tribe}: {row.guardrail}"
            yield Alert("guardrail", (*occasion, sorted(guardrails.items())), text, data)
        elif row.winner:
            text = f"{row.tribe} has a winner: {_quoted(row.content)}"
            yield Alert("winner", occasion, text, data)


def of_silence(activity: Activity, now: datetime) -> Iterator[Alert]:
    """Results are expected if they used to come almost daily, or items have been picked since."""
    for arrival in activity.arrivals:
        last = arrival.last_at.astimezone(UTC).date()
        week = (last - timedelta(days=n) for n in range(7))
        was_steady = sum(activity.results_by_day.get(day, 0) > 0 for day in week) >= _STEADY_DAYS
        yesterday = now.date() - timedelta(days=1)
        is_awaited = any(last < day < yesterday for day, n in activity.picks_by_day.items() if n)
        if (
            arrival.platform != SIGNALS_PLATFORM
            and _QUIET <= now - arrival.last_at < _LONG_QUIET
            and (was_steady or is_awaited)
        ):
            text = (
                f"No result has come from {arrival.platform} since {last}."
                " Check its webhook, its token or the code that sends them."
            )
            yield Alert("quiet", (arrival.platform, last), text, {"platform": arrival.platform})


def of_tokens(statuses: Iterable[TokenStatus], now: datetime) -> Iterator[Alert]:
    for token in statuses:
        if token.fails_at and token.fails_at - now <= _TOKEN_NOTICE:
            day, verb = token.fails_at.date(), "stops" if token.fails_at > now else "stopped"
            text = f"The {token.platform} token {verb} working on {day}. Replace {token.setting}."
            data = {"platform": token.platform, "setting": token.setting}
            yield Alert("token", (token.platform, day), text, data)


def of_variants(pending: Iterable[Variant]) -> Iterator[Alert]:
    """One for each breeding, whose variants come together."""
    for (_, bred_at), group in groupby(pending, lambda v: (v.parent_id, v.created_at)):
        variants = list(group)
        first = variants[0]
        waiting = "1 variant waits" if len(variants) == 1 else f"{len(variants)} variants wait"
        text = f"{waiting} for approval in {first.tribe}: {_quoted(first.content)}"
        data = {"tribe": first.tribe, "variantIds": [variant.id for variant in variants]}
        yield Alert("variants", (first.parent_id, bred_at.timestamp()), text, data)


def message_of(alert: Alert, now: datetime) -> bytes:
    """A Slack message and a Standard Webhooks event in one. Slack finds no markup in its text."""
    text = alert.text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    slack = {"text": text, "mrkdwn": False, "unfurl_links": False, "unfurl_media": False}
    event = {"type": f"alert.{alert.type}", "timestamp": now.isoformat(), "data": alert.data}
    return json.dumps(slack | event).encode()


def _quoted(content: str) -> str:
    line = " ".join(content.split())
    return f"“{line[:_QUOTED]}{'…' if len(line) > _QUOTED else ''}”"
