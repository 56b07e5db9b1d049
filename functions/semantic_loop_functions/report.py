"""The console for people, and the report, the history and evaluations as JSON for programs."""

from starlette.responses import Response

from semantic_loop import reports
from semantic_loop.loop import SemanticLoop, context_of
from semantic_loop.reports.context import ReportContext
from semantic_loop.reports.models.evaluation import Evaluation, EvaluationRequest
from semantic_loop.reports.models.history import HistoryPage, HistoryPageRequest
from semantic_loop.reports.models.overview import ExplainedPick, Overview
from semantic_loop_functions.console import responses, serving, signing_in
from semantic_loop_functions.console.visits import ReportQuery
from semantic_loop_functions.runtime import Function, RawRequest, entry_points

function = Function(
    name="report", memory_mb=1024, timeout_seconds=60, embeds=True, error_page=responses.error_page
)


@function.get(access="open")
def report(loop: SemanticLoop, request: RawRequest) -> Overview | ExplainedPick | Response:
    """Open the console; or read the report, with `Accept: application/json` or `format=json`.

    It needs a key that may view, or the cookie of a browser that has signed in. The query may hold
    `tribe`, `kind` and `days`; or `pick`, a pick's id, to ask why that pick was made.
    """
    return _read(request) if _wants_json(request) else serving.respond(request)


@function.post(access="open")
def post_form(loop: SemanticLoop, request: RawRequest) -> Response:
    """Sign a browser in with a key, as the form field `key`; or out, with `sign_out`.

    The console's own forms come here too.
    """
    return serving.respond(request, posted=True)


@function.get("/history", access="viewer")
def history(context: ReportContext, request: HistoryPageRequest) -> HistoryPage:
    """Read a page of picks, oldest first, each with its context, its text and its results."""
    return reports.history_page(context, request)


@function.get("/evaluate", access="viewer")
def evaluate(context: ReportContext, request: EvaluationRequest) -> Evaluation:
    """Ask the log what `uniform`, `loop` or one item would have earned."""
    return reports.evaluate(context, request.policy, request)


def _read(request: RawRequest) -> Overview | ExplainedPick:
    caller = signing_in.caller_of(request)
    with request.callers.loop_for(caller) as loop:
        given = {name: text for name, text in request.query.items() if text.strip()}
        query = caller.within_scope(ReportQuery.parse(given))
        if query.pick:
            return reports.explain(context_of(loop), query.pick.strip())
        return reports.read_overview(context_of(loop), query)


def _wants_json(request: RawRequest) -> bool:
    if named := request.query.get("format"):
        return named == "json"
    accepted = request.headers.get("accept", "").lower()
    return "application/json" in accepted and "text/html" not in accepted


app, lambda_handler, cloud_function = entry_points(function)
