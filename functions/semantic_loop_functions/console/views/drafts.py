"""Pasted drafts, ranked with reasons. Nothing is stored."""

from starlette.responses import Response

from semantic_loop import drafts
from semantic_loop.models.drafts import RankedDraft, RankRequest
from semantic_loop_functions.console.downloads import csv_file
from semantic_loop_functions.console.visits import Screen, Visit
from semantic_loop_functions.report_page.units import draft_unit


def show(visit: Visit) -> Screen:
    return Screen("drafts.html", {"ranked": []})


def rank(visit: Visit) -> Screen:
    ranked = _ranked(visit)
    unit = draft_unit(ranked[0], visit.context.config)
    return Screen("drafts.html", {"ranked": ranked, "unit": unit})


def download(visit: Visit) -> Response:
    columns = ("content", "ratio", "rate", "low", "high", "measure", "reasons")
    rows = [{name: getattr(draft, name) for name in columns} for draft in _ranked(visit)]
    return csv_file("drafts", rows, visit.context.now().date())


def _ranked(visit: Visit) -> list[RankedDraft]:
    given = {"drafts": visit.form.pasted_texts(), "tribe": visit.chosen_tribe()}
    return drafts.rank(visit.context, RankRequest.parse(given))
