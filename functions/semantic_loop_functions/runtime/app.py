"""The ASGI app that serves one function in a cloud, or all of them locally."""

import logging
import re
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any
from uuid import uuid4

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import QueryParams
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.routing import Router, compile_path
from starlette.types import Receive, Scope, Send

from semantic_loop.access.models import is_publishable
from semantic_loop.errors import (
    AuthenticationError,
    ForbiddenError,
    SemanticLoopError,
    UnknownPathError,
)
from semantic_loop.models.base import Model
from semantic_loop_functions.runtime import cors, logs
from semantic_loop_functions.runtime.bodies import parse_json, parse_model, parse_query, read_body
from semantic_loop_functions.runtime.callers import Caller
from semantic_loop_functions.runtime.declaration import Endpoint, Function, RawRequest
from semantic_loop_functions.runtime.failures import WrongMethodError, failure_response, status_of
from semantic_loop_functions.runtime.host import Host
from semantic_loop_functions.runtime.keys import offered_keys
from semantic_loop_functions.runtime.openapi import openapi_document
from semantic_loop_functions.runtime.standard_endpoints import all_endpoints

_OPENAPI_PATH = "/openapi.json"
_USABLE_REQUEST_ID = re.compile(r"[\w.:-]{1,128}", re.ASCII)


def create_app(functions: Sequence[Function], host: Host) -> Router:
    """Serve each function under its name. A lone function also answers without it."""
    return Router(default=_Dispatcher(functions, host))  # The router answers lifespan events.


@dataclass(frozen=True)
class _Route:
    path: str
    pattern: re.Pattern[str]
    endpoint: Endpoint


class _Dispatcher:
    def __init__(self, functions: Sequence[Function], host: Host) -> None:
        self._functions = functions
        self._host = host
        self._document: dict[str, Any] | None = None
        self._home = next((function for function in functions if function.error_page), None)
        prefixes = [(f"/{function.name}", function) for function in functions]
        if len(functions) == 1:
            prefixes.append(("", functions[0]))
        self._routes = [
            _Route(
                f"/{function.name}{endpoint.path}",
                compile_path(prefix + endpoint.path or "/")[0],
                endpoint,
            )
            for prefix, function in prefixes
            for endpoint in all_endpoints(function)
        ]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return
        started = time.perf_counter()
        request = Request(scope, receive)
        request_id = _request_id(request)
        logs.request_id.set(request_id)
        fields: dict[str, object] = {"method": request.method}
        headers = {"x-request-id": request_id}  # These go with a failure too.
        try:
            response = await self._respond(request, fields, headers)
        except Exception as error:
            response = self._failure(request, _disclosed(error, fields), request_id)
        response.headers.update(headers)
        response.headers.setdefault("cache-control", "no-store")
        response.headers.setdefault("x-content-type-options", "nosniff")
        fields["status"] = response.status_code
        fields["milliseconds"] = round((time.perf_counter() - started) * 1000, 1)
        level = logging.ERROR if response.status_code >= 500 else logging.INFO
        logs.log.log(level, "request", extra={"fields": fields})
        await response(scope, receive, send)

    async def _respond(
        self, request: Request, fields: dict[str, object], headers: dict[str, str]
    ) -> Response:
        path = request.scope["path"].rstrip("/") or "/"
        if path == _OPENAPI_PATH:
            return self._describe(request.method)
        if (request.method, path) == ("GET", "/") and self._home and len(self._functions) > 1:
            return RedirectResponse(f"{self._home.name}?{request.url.query}".rstrip("?"))
        origin = request.headers.get("origin")
        asked = request.headers.get("access-control-request-method")
        if request.method == "OPTIONS" and origin and asked:
            route, _ = self._match(asked, path)
            if route.endpoint.access == "publishable":
                return cors.preflight(origin, asked)
        route, path_params = self._match(request.method, path)
        fields["route"] = route.path  # Not the path that was sent, which may hold anything.
        endpoint, callers = route.endpoint, self._host.callers
        offered = offered_keys(request.headers) + _key_in_query(endpoint, request)
        known = callers.identify_offline(endpoint.access, offered)
        raw = RawRequest(
            body=await read_body(request),
            headers=request.headers,
            query=request.query_params,
            path_params=path_params,
            cookies=request.cookies,
            settings=self._host.settings,
            callers=callers,
        )

        def handle() -> Response:
            caller = known or callers.identify(endpoint.access, offered)
            if caller.key:
                fields["key"] = caller.key.name
            if endpoint.access == "publishable":
                headers.update(cors.headers_for(origin, caller))
            return _handle(route, caller, raw, request.query_params)

        if "aws.event" in request.scope:  # One request at a time: a thread would only add latency.
            return handle()
        return await run_in_threadpool(handle)

    def _failure(self, request: Request, error: SemanticLoopError, request_id: str) -> Response:
        is_browser = "text/html" in request.headers.get("accept", "")
        if self._home and self._home.error_page and is_browser:
            own = ("", f"/{self._home.name}")
            is_json = request.query_params.get("format") == "json"
            if request.scope["path"].rstrip("/") in own and not is_json:
                return self._home.error_page(error)
        return failure_response(error, request_id)

    def _match(self, method: str, path: str) -> tuple[_Route, dict[str, str]]:
        matches = [(route, found) for route in self._routes if (found := route.pattern.match(path))]
        if not matches:
            raise UnknownPathError(
                f"nothing is served at this path; {_OPENAPI_PATH} lists the paths"
            )
        # Only the first path that fits counts, or a path parameter would catch wrong methods.
        matches = [match for match in matches if match[0].path == matches[0][0].path]
        for route, found in matches:
            if route.endpoint.method == method:
                return route, found.groupdict()
        raise WrongMethodError(route.endpoint.method for route, _ in matches)

    def _describe(self, method: str) -> Response:
        if method != "GET":
            raise WrongMethodError(["GET"])
        self._document = self._document or openapi_document(self._functions)
        return JSONResponse(self._document)


def _key_in_query(endpoint: Endpoint, request: Request) -> list[str]:
    """A page's beacon can set no header. Addresses are logged, so no secret key is taken there."""
    key = request.query_params.get("key")
    if key is None or endpoint.access != "publishable":
        return []
    if not is_publishable(key):
        raise AuthenticationError("key: only a publishable key may be in the address")
    return [key]


def _handle(route: _Route, caller: Caller, raw: RawRequest, query: QueryParams) -> Response:
    endpoint = route.endpoint
    if caller.key and caller.key.is_scoped and not endpoint.takes_scoped_keys:
        raise ForbiddenError("this endpoint is for the whole loop; use a key for every tribe")
    with raw.callers.loop_for(caller) as loop:
        given = _validated(endpoint, caller, raw.body, query) if endpoint.takes else raw
        call = partial(endpoint.call, loop, given, raw)
        reply = caller.logged(loop, route.path, given, call) if endpoint.is_logged else call()
    if isinstance(reply, Response):
        return reply
    return Response(reply.model_dump_json(by_alias=True), media_type="application/json")


def _validated(endpoint: Endpoint, caller: Caller, body: bytes, query: QueryParams) -> Model:
    """The request as the model that the handler takes, kept to the caller's tribes."""
    models = endpoint.takes
    if endpoint.method != "GET":
        return caller.within_scope(parse_model(models, parse_json(body)))
    ignored = ["key"] if endpoint.access == "publishable" else []
    model = parse_model(models, parse_query(models[0], query, without=ignored))
    spans_tribes = endpoint.scoped and getattr(model, "tribe", "") is None
    return model if spans_tribes else caller.within_scope(model)


def _request_id(request: Request) -> str:
    given = request.headers.get("x-request-id", "")
    if _USABLE_REQUEST_ID.fullmatch(given):
        return given
    return getattr(request.scope.get("aws.context"), "aws_request_id", None) or str(uuid4())


def _disclosed(error: Exception, fields: dict[str, object]) -> SemanticLoopError:
    """What the caller is told of `error`. What the log is told goes into `fields`."""
    if not isinstance(error, SemanticLoopError):
        logs.log.error("unexpected error", exc_info=error)
        error = SemanticLoopError("the function failed; its log has the cause, by this request id")
    fields["code"] = error.code
    if status_of(error) >= 500:  # The other messages may quote the request.
        fields["cause"] = str(error)
    return error
