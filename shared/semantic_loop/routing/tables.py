"""A process's copy of the routes, and keeping it current."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from functools import cached_property

import numpy as np
from pydantic_core import to_json

from semantic_loop.core.embedding import embed_query, embed_texts, model_of
from semantic_loop.core.rules.batches import batches
from semantic_loop.errors import NotFoundError
from semantic_loop.routing.context import RoutingContext
from semantic_loop.routing.models.corrections import RouteCorrection
from semantic_loop.routing.models.records import RouteTable
from semantic_loop.routing.models.routes import NO_ROUTE
from semantic_loop.routing.models.scoring import IntentCandidate
from semantic_loop.routing.rules.corrections import in_force, with_corrections
from semantic_loop.routing.rules.explicit import ExplicitRules
from semantic_loop.routing.rules.fitted import FittedScorer
from semantic_loop.routing.rules.kernels import Floats
from semantic_loop.routing.rules.vectors import digest, pack, unit, unpack

_VECTORS_A_WRITE = 250
_VECTORS_A_READ = 1000


@dataclass
class Derived:
    """What is costly to get, and outlasts a correction. A new definition starts it afresh."""

    vectors: dict[str, Floats] = field(default_factory=dict)
    scorers: dict[str, tuple[int, FittedScorer]] = field(default_factory=dict)
    """By key, each with its revision."""
    loading: threading.Lock = field(default_factory=threading.Lock)
    """A burst of first calls waits for one load, not for one each."""
    fitting: threading.Lock = field(default_factory=threading.Lock)


class LoadedRoutes:
    """One state of the routes, with what follows from it, each when it is first needed."""

    def __init__(self, context: RoutingContext, table: RouteTable, derived: Derived) -> None:
        self.table = table
        self.by_id = {route.id: route for route in table.routes}
        self.derived = derived
        self.stored_scorers: dict[str, int] = {}
        """Their revisions by key, as of the latest read."""
        self._context = context
        self._pooled: dict[int, Floats] = {}

    @cached_property
    def rules(self) -> ExplicitRules:
        return ExplicitRules(self.table.routes)

    @cached_property
    def corrected(self) -> dict[str, RouteCorrection]:
        return in_force(self.table)

    @cached_property
    def taught(self) -> RouteTable:
        """The routes as every scorer sees them."""
        return with_corrections(self.table)

    @cached_property
    def candidates(self) -> dict[str, IntentCandidate]:
        return {route.id: route.as_candidate() for route in self.taught.routes}

    @cached_property
    def definition(self) -> str:
        """A digest of all that the scorer takes from the definition."""
        own = [(route.id, route.intent, route.examples) for route in self.table.routes]
        return digest(to_json([own, self.table.out_of_scope]).decode())

    def pooled_vectors(self, size: int) -> Floats:
        """A row for each route, as the plain embedding scorer compares them."""
        with self.derived.loading:
            if size not in self._pooled:
                texts = self.taught.pooled_texts()
                vectors = self.vectors(texts, size)
                self._pooled[size] = np.array([vectors[text] for text in texts])
        return self._pooled[size]

    def vectors(self, texts: Sequence[str], size: int | None = None) -> dict[str, Floats]:
        """The stored vectors of `texts`. Any that this embedder has yet to make are stored now."""
        embedder, model = self._context.embedder, space_of(self._context)
        if embedder is None or model is None:
            return {}
        store, known = self._context.store, self.derived.vectors
        unread = {digest(text): text for text in texts if text not in known}
        for keys in batches(list(unread), _VECTORS_A_READ):
            stored = store.get_route_vectors(model, keys)
            known.update({unread[key]: unpack(vector) for key, vector in stored.items()})
        found = {text: known[text] for text in texts if text in known}
        found = {text: vector for text, vector in found.items() if size in (None, len(vector))}
        missing = [text for text in dict.fromkeys(texts) if text not in found]
        for batch in batches(missing, _VECTORS_A_WRITE):
            made = dict(zip(batch, map(unit, embed_texts(embedder, batch)), strict=True))
            store.put_route_vectors(model, {digest(t): pack(vector) for t, vector in made.items()})
            known.update(made)
            found |= made
        if size is None and len(set(map(len, found.values()))) > 1:  # Two models, one name.
            return self.vectors(texts, len(embed_query(embedder, texts[0])))
        return found


def read_routes(
    context: RoutingContext, subject: str | None = None
) -> tuple[LoadedRoutes, str | None]:
    """The routes and the subject's route, in one round trip that is small while none changed."""
    loaded: LoadedRoutes = context.cache.get("routes") or context.cache.setdefault(
        "routes", LoadedRoutes(context, RouteTable(), Derived())
    )
    state = context.store.get_routing(
        known_version=loaded.table.version,
        known_revision=loaded.table.revision,
        subject=subject,
        since=context.now() - timedelta(hours=context.config.routing.conversation_hours),
    )
    if state.table:
        latest: LoadedRoutes = context.cache["routes"]  # Another thread may have just read it.
        derived = latest.derived if latest.table.version == state.table.version else Derived()
        loaded = context.cache["routes"] = LoadedRoutes(context, state.table, derived)
    loaded.stored_scorers = state.scorers
    return loaded, next((id_ for id_ in state.held if _is_callers(context, loaded, id_)), None)


def _is_callers(context: RoutingContext, loaded: LoadedRoutes, route_id: str) -> bool:
    """A route that has been removed is in no tribe, so a scoped key is not told of it."""
    route = loaded.by_id.get(route_id)
    return context.sees(route.destination) if route else not context.within and route_id != NO_ROUTE


def require_routes(
    context: RoutingContext, subject: str | None = None
) -> tuple[LoadedRoutes, str | None]:
    loaded, current = read_routes(context, subject)
    if not loaded.by_id:
        raise NotFoundError(
            "there are no routes; define some with define_routes, POST /route/define"
            " or `semantic-loop route --define FILE`"
        )
    return loaded, current


def space_of(context: RoutingContext) -> str | None:
    """The name that this loop's vectors are stored under. None without an embedder."""
    if context.embedder is None:
        return None
    return model_of(context.embedder) or type(context.embedder).__qualname__
