from .conversations import release_conversation as release_conversation
from .corrections import (
    correct_route as correct_route,
    fill_gap as fill_gap,
    forget_route_messages as forget_route_messages,
    list_corrections as list_corrections,
)
from .definitions import define_routes as define_routes, list_routes as list_routes
from .expiry import expire_gaps_and_conversations as expire_gaps_and_conversations
from .fitting import fit_routes as fit_routes
from .models.corrections import (
    CorrectionRequest as CorrectionRequest,
    CorrectionResult as CorrectionResult,
    ForgetRequest as ForgetRequest,
    GapRequest as GapRequest,
    RouteCorrection as RouteCorrection,
)
from .models.records import (
    PackedVectors as PackedVectors,
    RoutingState as RoutingState,
    StoredScorer as StoredScorer,
    UnmatchedMessage as UnmatchedMessage,
)
from .models.reviews import ContentGap as ContentGap, RouteAudit as RouteAudit
from .models.routes import (
    Route as Route,
    RouteDefinition as RouteDefinition,
    RouteRequest as RouteRequest,
)
from .protocols import (
    EntryScorer as EntryScorer,
    IntentScorer as IntentScorer,
    RouteRule as RouteRule,
    verdict_policy as verdict_policy,
)
from .reviews import audit_routes as audit_routes, content_gaps as content_gaps
from .router import route as route, select_routed as select_routed
