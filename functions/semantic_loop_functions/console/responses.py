"""A screen or an error, as a page."""

from functools import cache
from importlib.resources import files

from jinja2 import ChoiceLoader, Environment, PackageLoader
from starlette.responses import HTMLResponse, Response

from semantic_loop.errors import SemanticLoopError
from semantic_loop_functions.console.visits import Screen
from semantic_loop_functions.report_page import rendering
from semantic_loop_functions.runtime.bodies import TooLargeError
from semantic_loop_functions.runtime.failures import status_of

_STYLE = rendering.STYLE + (files(__package__) / "templates" / "console.css").read_text("utf-8")
_HEADERS = {
    "content-security-policy": f"{rendering.content_policy(_STYLE)}; frame-ancestors 'none'",
    "referrer-policy": "same-origin",  # With none, a browser would hide its own forms' origin.
}
_HEADLINES = {
    403: "That is not allowed",
    404: "There is nothing to show",
    413: "That is too large",
    422: "That could not be understood",
    429: "Too many requests",
    503: "The loop cannot be reached just now",
}


def page(screen: Screen, **shell: object) -> Response:
    """With no `shell`, it is for someone who has not signed in."""
    values = {"visit": None, "layout": "shell.html" if shell else "base.html", **shell}
    html = _environment().get_template(screen.template).render(values | dict(screen.values))
    return HTMLResponse(html, screen.status, _HEADERS)


def problem(error: SemanticLoopError) -> Screen:
    status, message = status_of(error), sentence(error)
    if isinstance(error, TooLargeError):
        message = "Split the file, or import it with the command line, which takes any size."
    elif status == 503:
        message = f"Try again in a moment. If it lasts, tell whoever runs the loop: {message}"
    headline = _HEADLINES.get(status, "Something went wrong")
    return Screen("problem.html", {"headline": headline, "message": message}, status)


def error_page(error: SemanticLoopError) -> Response:
    return page(problem(error))


def redirect(address: str) -> Response:
    return Response(status_code=303, headers={"location": address})


def sentence(error: SemanticLoopError) -> str:
    """A message that opens with a field's name keeps its spelling."""
    message = str(error).encode(errors="replace").decode()
    is_field = message.partition(" ")[0].endswith(":")
    return (message if is_field else message[:1].upper() + message[1:]).rstrip(".") + "."


@cache
def _environment() -> Environment:
    environment = rendering.environment(_STYLE)
    environment.loader = ChoiceLoader(
        [PackageLoader(__package__), PackageLoader(rendering.__package__)]
    )
    return environment
