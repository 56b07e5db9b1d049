"""The playbook: testable claims about what works in a tribe, and what bears on each."""

from datetime import datetime
from typing import Literal, TypeAlias

from pydantic import Field

from semantic_loop.models.base import Model
from semantic_loop.signals.models.signals import Ledger, Phase, Reflection, SignalType, TribeState

LONGEST_LINE = 400
MOST_STEPS = 10
MOST_LIVE = 50
"""Of a model's claims, and again of a person's."""
SNAPSHOTS_KEPT = 20

_SIGNAL = "signal:"

Cause: TypeAlias = Literal["quick", "deep", "meta", "teach", "rollback", "void"]
EvidenceTier: TypeAlias = Literal["hypothesis", "observed", "validated"]
Status: TypeAlias = Literal["questioning", "active", "retired", "merged"]
Contrasts: TypeAlias = dict[str, tuple[float, ...]]
"""Sums by wording feature. Stores only add them; `rules.playbook` gives them meaning."""


def source_of(signal: int) -> str:
    """How a playbook refers to the tribe's signal of this number."""
    return f"{_SIGNAL}{signal}"


class Observation(Model):
    """One piece of evidence for or against a claim."""

    kind: Literal["variant", "user", "self"]
    """`variant`: a bred item's measured result. The others: a model's reading of a signal."""
    source: str
    """The variant's id, or `signal:` and a number. A source speaks once about a claim."""
    confirms: bool
    weight: float = 1
    note: str
    at: datetime

    @property
    def signal(self) -> int | None:
        """The number of the signal whose evidence the note copies."""
        return None if self.kind == "variant" else int(self.source.removeprefix(_SIGNAL))


class Measurement(Model):
    """How items with a feature fared against those without, in the same pools."""

    feature: str
    scope: Literal["tribe", "loop"]
    lift: float
    """-0.1 is a rate 10% lower."""
    z: float
    q_value: float
    """The lowest false-discovery rate at which this counts as a finding."""
    items: int
    """How many have the feature."""
    pools: int


class Survey(Model):
    """What the measured outcomes of a tribe, or of the whole loop, have to say."""

    contrasts: Contrasts = Field(default_factory=dict)
    variants: dict[str, tuple[Observation, ...]] = Field(default_factory=dict)
    """The results of bred items, by the id of each claim behind them; and `own_findings`."""
    stamp: str = ""
    """The store's fingerprint of the items that were surveyed."""


class Framework(Model):
    """A claim. Its confidence, tier and status follow from its measurement and its evidence."""

    id: str
    name: str
    description: str
    domain: str
    kind: Literal["mental_model", "process"] = "mental_model"
    triggers: tuple[str, ...] = ()
    """When a process applies."""
    steps: tuple[str, ...] = ()
    source: Literal["measured", "discovered", "evolved", "merged", "seed"]
    """`seed`: a person wrote it."""
    status: Status = "questioning"
    evidence_tier: EvidenceTier = "hypothesis"
    confidence: float
    prior: float
    """The confidence that it would have without `evidence`."""
    measurement: Measurement | None = None
    evidence: tuple[Observation, ...] = ()
    signals: tuple[int, ...] = ()
    """The numbers of those that a model cited when it proposed the claim."""
    supersedes: tuple[str, ...] = ()
    retired_because: str | None = None
    version: int = 1
    created_at: datetime

    @property
    def live(self) -> bool:
        return self.status in ("questioning", "active")

    @property
    def is_shared(self) -> bool:
        """Whether it was measured on other tribes' results too."""
        return self.measurement is not None and self.measurement.scope == "loop"

    @property
    def statement(self) -> str:
        """Its description, and then the steps of a process."""
        steps = (f"({number}) {step}" for number, step in enumerate(self.steps, 1))
        return " ".join([self.description, *steps])

    @property
    def wording(self) -> tuple[object, ...]:
        return self.name, self.description, self.domain, self.triggers, self.steps


class Lesson(Model):
    text: str
    context: str = ""
    confidence: float
    created_at: datetime
    confirmed_at: datetime | None = None
    signals: tuple[int, ...] = ()
    """The numbers of the latest that a model cited for it. Empty if its grounds are unknown."""


class Exemplar(Model):
    """A reply that pleased. Its words are read from its signal each time, and not stored here."""

    id: str
    signal: int
    pick_id: str | None = None
    context: str = ""
    """What the user had asked."""
    excerpt: str = ""
    """The reply."""
    created_at: datetime


class Snapshot(Model):
    """An earlier state of a playbook, to which `rollback` can return."""

    number: int
    before: Cause
    """The change that followed it: a tier of reflection, a person's, or a pick's voiding."""
    at: datetime
    claims: int
    """How many were live, apart from the measured ones."""
    lessons: int
    exemplars: int


class Tension(Model):
    """Two claims that pull in different directions."""

    between: tuple[str, str]
    """Their ids, sorted."""
    status: Literal["open", "resolved"] = "open"
    preferred: dict[str, str] = Field(default_factory=dict)
    """The id of the claim to follow, by context."""
    notes: tuple[str, ...] = ()


class Hotspot(Model):
    """The recent signals about one item."""

    item_id: str
    excerpt: str
    counts: dict[SignalType, int]


class Playbook(Model):
    tribe: str
    phase: Phase = "apprentice"
    state: TribeState = Field(default_factory=TribeState)
    frameworks: tuple[Framework, ...] = ()
    """Active ones first, then the most confident."""
    lessons: tuple[Lesson, ...] = ()
    """The most useful first."""
    tensions: tuple[Tension, ...] = ()
    hotspots: tuple[Hotspot, ...] = ()
    reflections: tuple[Reflection, ...] = ()
    """The latest, newest first, as are the next two."""
    exemplars: tuple[Exemplar, ...] = ()
    snapshots: tuple[Snapshot, ...] = ()

    @property
    def live(self) -> tuple[Framework, ...]:
        """The claims that still stand: neither retired nor merged into another."""
        return tuple(framework for framework in self.frameworks if framework.live)


class TribeRecord(Model):
    """All that is stored about a tribe's playbook."""

    ledger: Ledger
    playbook: Playbook
    """As the last reflection left it. Surveys made since then are not in it."""
    survey: Survey = Field(default_factory=Survey)
    loop_survey: Survey = Field(default_factory=Survey)
