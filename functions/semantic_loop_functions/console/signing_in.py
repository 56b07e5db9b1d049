"""Who a browser is, and signing it in and out."""

import time

from starlette.responses import Response

from semantic_loop.errors import AuthenticationError
from semantic_loop.network.loopback import is_loopback
from semantic_loop_functions.console import responses, sessions
from semantic_loop_functions.console.forms import Form
from semantic_loop_functions.console.visits import Query, Screen, address
from semantic_loop_functions.runtime import RawRequest
from semantic_loop_functions.runtime.callers import Caller
from semantic_loop_functions.runtime.keys import admin_key, offered_keys


def caller_of(request: RawRequest) -> Caller:
    """By the session's cookie, or else by a key in the headers."""
    cookie = request.cookies.get(sessions.COOKIE, "")
    digest = sessions.signed_in(cookie, admin_key(request.settings), time.time())
    if digest is None:
        return request.callers.identify("viewer", offered_keys(request.headers))
    return request.callers.by_digest("viewer", digest) if digest else Caller()


def csrf_token(request: RawRequest, caller: Caller) -> str:
    cookie = request.cookies.get(sessions.COOKIE, "")
    return sessions.csrf_token(admin_key(request.settings), cookie, caller.digest)


def sign_in(request: RawRequest, form: Form) -> Response:
    try:
        caller = request.callers.identify("viewer", [form.text("key")])
        with request.callers.loop_for(caller):  # It raises if the key has been revoked.
            cookie = sessions.issue(admin_key(request.settings), time.time(), caller.digest)
    except AuthenticationError:
        return sign_in_page(request, refused=True)
    response = responses.redirect(_own_address(request))
    response.set_cookie(
        sessions.COOKIE,
        cookie,
        max_age=sessions.LIFETIME_SECONDS,
        httponly=True,
        samesite="lax",  # A link in a mail or a chat then opens the console.
        secure=not is_loopback(request.headers.get("host", "")),
    )
    return response


def sign_out(request: RawRequest) -> Response:
    response = responses.redirect(_own_address(request))
    response.delete_cookie(sessions.COOKIE)
    return response


def sign_in_page(request: RawRequest, *, refused: bool = False) -> Response:
    values = {"action": _own_address(request), "refused": refused, "days": sessions.LIFETIME_DAYS}
    response = responses.page(Screen("sign_in.html", values, 401))
    response.headers["www-authenticate"] = "Bearer"
    return response


def _own_address(request: RawRequest) -> str:
    return address(Query.known(request.query))
