"""The three answers that head the report, on the page and in the terminal alike."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal, TypeAlias

from semantic_loop.models.estimates import Lift
from semantic_loop.reports.evaluating import OVERVIEW_PICKS
from semantic_loop.reports.models.overview import Excerpt, Overview
from semantic_loop_functions.report_page.figures import Siblings, ago, brief, change, counted
from semantic_loop_functions.report_page.standings import Standing

Tone: TypeAlias = Literal["good", "plain", "warning"]

_QUIET_AFTER = timedelta(days=3)


@dataclass(frozen=True)
class Answer:
    label: str
    """The verdict, in a word or three."""
    headline: str
    detail: str
    tone: Tone = "plain"
    span: str = "All time"
    """The time that its figures cover. Empty if the detail says."""


def winning_title(standings: Sequence[Standing]) -> str:
    return "Did best" if len(standings) == 1 and standings[0].gone else "Winning"


def winning(standings: Sequence[Standing]) -> Answer:
    if not standings:
        return Answer("No items", "Nothing yet", "Add some ways to say a thing, to begin.")
    if len(standings) > 1:
        decided = sum(each.decided for each in standings)
        return Answer(
            counted(decided, "clear winner") if decided else "No clear winner yet",
            f"{decided:,} of {len(standings):,} tribes decided",
            "Each tribe is its own contest.",
            "good" if decided else "plain",
        )
    (only,) = standings
    if only.leader is None:
        tone: Tone = "warning" if only.held else "plain"
        return Answer(only.verdict, "Nothing yet", only.certainty, tone)
    headline = brief(only.leader.content, 90, Siblings(item.content for item in only.items[:50]))
    detail = only.certainty
    if only.gone:
        why = "has had its one use" if only.gone == "spent" else "has ended"
        detail += f" It {why}, so it will not be offered again."
    return Answer(only.verdict, headline, detail, "good" if only.decided else "plain")


def earned(overview: Overview) -> Answer:
    if overview.lift:
        return _measured(overview.lift)
    if isinstance(overview, Excerpt) and overview.sampled:
        return Answer("Not worked out", "Too many items", overview.estimated_lift_note or "")
    span = f"Latest {OVERVIEW_PICKS:,} picks"
    lift, low, high = (
        overview.estimated_lift,
        overview.estimated_lift_low,
        overview.estimated_lift_high,
    )
    if lift is None or low is None or high is None:
        detail = overview.estimated_lift_note or "It takes some picks, and their results."
        return Answer("Too early to say", "Not known yet", detail, span=span)
    label = "Estimate, not yet proven" if low <= 0 <= high else "Estimate"
    detail = f"By the log of picks, 90% sure that it lies between {change(low)} and {change(high)}."
    return Answer(label, f"about {change(lift)}", detail, span=span)


def arriving(overview: Overview) -> Answer:
    traffic, now = overview.traffic, overview.created_at
    picks, results = sum(traffic.picks), sum(traffic.results)
    detail = (
        f"{counted(results, 'result')} and {counted(picks, 'pick')} "
        f"in the last {counted(len(traffic.days), 'day')}."
    )
    if not overview.arrivals:
        return Answer("Waiting", "None yet", detail, "warning" if picks else "plain", span="")
    last = overview.arrivals[0].last_at
    headline = ago(last, now).capitalize()
    if is_quiet(last, now):
        return Answer("Quiet", headline, detail, "warning", span="")
    return Answer("Arriving", headline, detail, "good", span="")


def is_quiet(last_at: datetime, now: datetime) -> bool:
    return now - last_at >= _QUIET_AFTER


def _measured(lift: Lift) -> Answer:
    detail = f"90% sure that it lies between {change(lift.low)} and {change(lift.high)}."
    if lift.low > 0:
        return Answer("Measured", change(lift.estimate), detail, "good")
    if lift.high < 0:
        return Answer("Measured", change(lift.estimate), detail, "warning")
    return Answer("Measured, not yet proven", change(lift.estimate), detail)
