"""The report and a pick, as pages."""

from collections import Counter

from semantic_loop.reports.models.overview import Excerpt, ExplainedPick, Overview
from semantic_loop.signals.models.playbook import Framework
from semantic_loop_functions.report_page import answers, charts
from semantic_loop_functions.report_page.rendering import render
from semantic_loop_functions.report_page.segments import preferences
from semantic_loop_functions.report_page.standings import standings


def report_page(overview: Overview, *, notice: str = "") -> str:
    """`notice` heads the page."""
    return render("report.html", **report_values(overview), notice=notice)


def pick_page(pick: ExplainedPick) -> str:
    return render("pick.html", pick=pick)


def report_values(overview: Overview) -> dict[str, object]:
    """What `report.html` shows."""
    tribes = standings(overview)
    read = Counter(item.tribe for item in overview.items)
    return {
        "report": overview,
        "now": overview.created_at,
        "sizes": read | Counter(overview.sizes if isinstance(overview, Excerpt) else {}),
        "standings": tribes,
        "preferences": preferences(overview.segments, tribes),
        "winning_title": answers.winning_title(tribes),
        "winning": answers.winning(tribes),
        "earned": answers.earned(overview),
        "arriving": answers.arriving(overview),
        "bands": charts.bands(overview.traffic),
        "claims": _claims(overview),
        "limits": (),
    }


def _claims(overview: Overview) -> list[tuple[str | None, Framework]]:
    """Each live claim and its tribe. One that holds for the whole loop comes once, with none."""
    claims: dict[tuple[str | None, str], Framework] = {}
    for playbook in overview.playbooks:
        for claim in playbook.live:
            shared = claim.measurement and claim.measurement.scope == "loop"
            claims.setdefault((None if shared else playbook.tribe, claim.id), claim)
    found = [(tribe, claim) for (tribe, _), claim in claims.items()]
    return sorted(found, key=lambda entry: -entry[1].confidence)
