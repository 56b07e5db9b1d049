"""A verb as an exchange with the functions, written once for both clients.

An exchange is a generator that does no I/O. It yields each `Request`, is sent the reply's JSON or
has the error raised in it, and returns the verb's result.
"""

import logging
from collections.abc import Callable, Generator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cache
from inspect import signature
from typing import Any, Literal, NamedTuple, Self, TypeAlias, TypeVar, get_type_hints

from semantic_loop import reports, routing
from semantic_loop.client.messages import Request, in_batches, parse
from semantic_loop.client.offline import KnownPicks, OfflinePick
from semantic_loop.core.rules.items import item_id, revised
from semantic_loop.core.rules.repeats import merge_warning
from semantic_loop.errors import ValidationError
from semantic_loop.models.base import listed
from semantic_loop.models.items import ItemIds, ItemInput, SemanticItem
from semantic_loop.models.picks import SelectedCandidate

_PAGE = 250  # Each row holds a text, and a reply must fit Lambda's 6 MB.
_Result = TypeVar("_Result")
Exchange: TypeAlias = Generator[Request, dict[str, Any], _Result]
_NO_PICK = "pick_id: that pick was made offline and never stored, so the message is taken alone"

_log = logging.getLogger(__name__)
_signature, _hints = cache(signature), cache(get_type_hints)


class Call(NamedTuple):
    arguments: dict[str, Any]
    """By name, with the defaults."""
    returns: Any
    """The verb's return type."""
    known: KnownPicks

    @classmethod
    def of(
        cls,
        verb: Callable[..., object],
        args: Sequence[object],
        kwargs: Mapping[str, object],
        known: KnownPicks,
    ) -> Self:
        """`verb` is the loop's own method. Arguments that it would not take are a `TypeError`."""
        try:
            _signature(verb).bind(None, *args, **kwargs)
        except TypeError as error:
            raise TypeError(f"{verb.__name__}() {error}") from None
        _self, *parameters = _signature(verb).parameters.values()
        defaults = {
            # The service reads a tribe that is left out as the key's own, or else as the default.
            each.name: None if each.name == "tribe" else each.default
            for each in parameters
            if each.default is not each.empty
        }
        positional = {each.name: value for each, value in zip(parameters, args, strict=False)}
        return cls({**defaults, **positional, **kwargs}, _hints(verb)["return"], known)


Plan: TypeAlias = Callable[[Call], Exchange[Any]]


@dataclass(frozen=True)
class Route:
    """One request, whose fields are the verb's arguments."""

    method: Literal["GET", "POST"]
    path: str
    result: str | None = None
    """The reply's field that the verb returns, unless it returns the whole."""
    rename: Mapping[str, str] = field(default_factory=dict)
    """The arguments that the route knows by other names."""
    repeatable: bool = False
    """As in `Request`, and so is `slow`. A GET is always repeatable."""
    slow: bool = False
    reroutes: bool = False
    """It changes where messages go, so the routed picks that the client knows are stale."""

    def __call__(self, call: Call) -> Exchange[Any]:
        fields = {self.rename.get(name, name): value for name, value in call.arguments.items()}
        repeatable = self.repeatable or self.method == "GET"
        reply = yield Request(self.method, self.path, fields, repeatable, self.slow)
        if self.reroutes:
            call.known.forget(lambda pick: pick.routing is not None)
        if call.returns is type(None):
            return None
        return parse(call.returns, reply.get(self.result) if self.result else reply)


def changing(path: str, *, slow: bool = False) -> Plan:
    """For a verb that takes `ids` and returns how many changed. A repeat would count none."""

    def change(call: Call) -> Exchange[int]:
        given = call.arguments["ids"]
        ids = ItemIds.parse({"ids": [given] if isinstance(given, str) else given}).ids
        named = set(ids)
        call.known.forget(lambda pick: pick.candidate.item.id in named)
        return Route("POST", path, "changed", slow=slow)(call._replace(arguments={"ids": ids}))

    return change


def seed(call: Call) -> Exchange[list[SemanticItem]]:
    given = enumerate(listed(call.arguments["items"], "items"))
    items = [ItemInput.parse(item, f"items[{index}]") for index, item in given]
    ids, seeded = [item_id(item) for item in items], []
    if warning := merge_warning(ids, items):
        _log.warning(warning)
    wanted, now = dict(zip(ids, items, strict=True)), datetime.now(UTC)

    def is_changed(pick: SelectedCandidate) -> bool:
        item = pick.candidate.item
        return item.id in wanted and revised(wanted[item.id], item, now) is not item

    try:
        for batch in in_batches(items):
            body = {"items": batch}
            reply = yield Request("POST", "/seed/full", body, repeatable=True, slow=True)
            seeded += parse(list[SemanticItem], reply.get("items"))
    finally:  # A call that fails may have stored some.
        call.known.forget(is_changed)
    return seeded


def update(call: Call) -> Exchange[Any]:
    call.known.forget(lambda pick: pick.candidate.item.id == call.arguments["id"])
    return Route("POST", "/seed/update", slow=True)(call)


def rename_tribe(call: Call) -> Exchange[Any]:
    call.known.forget(lambda pick: pick.candidate.item.tribe == call.arguments["old"])
    return Route("POST", "/seed/rename-tribe", slow=True)(call)


def correct_route(call: Call) -> Exchange["routing.CorrectionResult"]:
    fields = call.arguments
    if offline := OfflinePick.of(fields):
        if fields["message"] is None:
            raise ValidationError("message: give it, since an offline pick's is not kept")
        fields = fields | {"pick_id": None}
    send = Route("POST", "/route/correct", repeatable=True, slow=True)
    result: routing.CorrectionResult = yield from send(call._replace(arguments=fields))
    # A correction may move any message that is like it. A confirmation moves its chat at most.
    if result.voided or not result.confirmed:
        call.known.forget(lambda pick: pick.routing is not None)
    elif (subject := fields["subject"]) is not None:
        call.known.forget(
            lambda pick: (
                pick.subject == str(subject)
                and pick.routing is not None
                and pick.candidate.item.tribe != result.tribe
            )
        )
    return result.replace(warnings=(*result.warnings, _NO_PICK)) if offline else result


# The report's route also serves a form, so it takes a blank field for none. These check first.


def report(call: Call) -> Exchange["reports.Report"]:
    return _read_report(call, reports.ReportRequest.parse(call.arguments).to_json())


def overview(call: Call) -> Exchange["reports.Overview"]:
    return _read_report(call, reports.OverviewRequest.parse(call.arguments).to_json())


def explain(call: Call) -> Exchange["reports.ExplainedPick"]:
    return _read_report(call, {"pick": reports.PickId.parse(call.arguments).pick_id})


def _read_report(call: Call, query: dict[str, Any]) -> Exchange[Any]:
    read = Route("GET", "/report", slow=True)
    return read(call._replace(arguments=query | {"format": "json"}))


def history(call: Call) -> Exchange[tuple[list[dict[str, Any]], Call | None]]:
    """One page, and the call for the next, if there is one."""
    query = call.arguments | {"limit": _PAGE}
    page = yield Request("GET", "/report/history", query, repeatable=True, slow=True)
    rows = parse(list[dict[str, Any]], page.get("rows"))
    rows = [row | {"picked_at": parse(datetime, row["picked_at"])} for row in rows]
    if page["next"] is None:
        return rows, None
    return rows, call._replace(arguments=call.arguments | {"after": page["next"]})


def evaluate(call: Call) -> Exchange["reports.Evaluation"]:
    if callable(call.arguments["policy"]):
        raise ValidationError(
            'policy: a function cannot be sent; give "uniform", "loop" or an item\'s id, or'
            " evaluate it on a loop that reaches the database"
        )
    return Route("GET", "/report/evaluate", slow=True)(call)


def variants(call: Call) -> Exchange[Any]:
    query = call.arguments | {"status": call.arguments["status"] or "all"}
    return Route("GET", "/seed/variants", "variants")(call._replace(arguments=query))
