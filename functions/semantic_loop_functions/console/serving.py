"""Answering a browser: from its request to a page, a file or a redirect."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TypeVar

from starlette.responses import Response

from semantic_loop.errors import ForbiddenError, NotFoundError, SemanticLoopError, ValidationError
from semantic_loop.models.base import printable
from semantic_loop_functions.console import forms, responses, signing_in
from semantic_loop_functions.console.downloads import download
from semantic_loop_functions.console.sitemap import ACTIONS, DOWNLOADS, FLASHES, PAGES, navigation
from semantic_loop_functions.console.visits import Query, Redirect, Screen, Visit, address
from semantic_loop_functions.report_page.figures import counted
from semantic_loop_functions.report_page.spelling import as_stored
from semantic_loop_functions.runtime import RawRequest
from semantic_loop_functions.runtime.failures import status_of

_Entry = TypeVar("_Entry")
_USER_ERRORS = (ForbiddenError, NotFoundError, ValidationError)


def respond(request: RawRequest, *, posted: bool = False) -> Response:
    try:
        return _post(request) if posted else _visit(request, posted=False)
    except SemanticLoopError as error:
        if status_of(error) == 401:
            return signing_in.sign_in_page(request)
        if status_of(error) >= 500:  # The runtime logs it, and then asks for this same page.
            raise
        return responses.error_page(error)


def _post(request: RawRequest) -> Response:
    forms.check_site(request.headers)
    if not forms.is_multipart(request.headers):  # An upload is read only once its sender is known.
        form = forms.read_form(request.body, request.headers)
        if "sign_out" in form:
            return signing_in.sign_out(request)
        if "action" not in form:
            return signing_in.sign_in(request, form)
    return _visit(request, posted=True)


def _visit(request: RawRequest, *, posted: bool) -> Response:
    caller = signing_in.caller_of(request)
    token, form = signing_in.csrf_token(request, caller), forms.Form()
    if posted:
        form = forms.read_form(request.body, request.headers)
        forms.check_token(form, token)
    with request.callers.loop_for(caller) as loop:
        visit = Visit(
            loop=loop,
            caller=caller,
            query=Query.parse(Query.known(request.query)),
            host=request.headers.get("host", ""),
            token=token,
            form=form,
        )
        try:
            visit = _with_stored_names(visit)
            reply = _act(visit) if posted else _read(visit)
        except _USER_ERRORS as error:
            visit = replace(visit, query=visit.query.replace(tribe=None, done=None))
            reply = responses.problem(error)
        return _in_shell(visit, reply) if isinstance(reply, Screen) else reply


def _with_stored_names(visit: Visit) -> Visit:
    """With the tribe and the kind as they are stored. Raises if the key may not see that tribe."""
    query = visit.query
    tribe = query.tribe and as_stored(query.tribe, visit.tribes)
    kind = query.kind and as_stored(query.kind, visit.kinds)
    if tribe:
        visit.check_tribe(tribe)
    if (tribe, kind) == (query.tribe, query.kind):
        return visit
    return replace(visit, query=query.replace(tribe=tribe, kind=kind))


def _read(visit: Visit) -> Screen | Response:
    if name := visit.query.download:
        entry = _find(DOWNLOADS, name, "download")
        entry.access.check(visit)
        return download(visit, name, entry.table(visit))
    return _show(visit)


def _show(visit: Visit) -> Screen:
    page = _find(PAGES, _page_name(visit), "page")
    page.access.check(visit)
    return page.show(visit)


def _act(visit: Visit) -> Screen | Response:
    action = _find(ACTIONS, visit.form.text("action"), "action")
    action.access.check(visit)
    try:
        reply = action.run(visit)
    except _USER_ERRORS as error:
        visit = replace(visit, problem=responses.sentence(error))
        return _in_shell(visit, _show(visit)._replace(status=status_of(error)))
    if isinstance(reply, Redirect):
        flash = address({"done": reply.flash, "count": reply.items}).replace("?", "&")
        return responses.redirect(reply.address + flash)
    return reply


def _in_shell(visit: Visit, screen: Screen) -> Response:
    name, flash = _page_name(visit), FLASHES.get(visit.query.done or "", "")
    return responses.page(
        screen,
        visit=visit,
        now=visit.context.now(),
        page=name,
        section=PAGES[name].section if name in PAGES else None,
        sections=navigation(visit),
        done=flash.format(items=counted(visit.query.count or 0, "item")),
    )


def _page_name(visit: Visit) -> str:
    return visit.query.page or ("pick" if visit.query.pick else "overview")


def _find(entries: Mapping[str, _Entry], name: str, noun: str) -> _Entry:
    if name not in entries:
        raise NotFoundError(f"the console has no {noun} called {printable(name)!r}")
    return entries[name]
