"""What a chat model may ask of a playbook. These models are also the schema that it is given."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from semantic_loop.models.base import Model
from semantic_loop.models.fields import Score, storable
from semantic_loop.signals.models.playbook import LONGEST_LINE

_MOST = 200

# Models ramble, and a long sentence is no reason to lose a whole reflection.
_Line = Annotated[
    str, AfterValidator(lambda text: storable(" ".join(text.split()))[:LONGEST_LINE].strip())
]


class Verdict(Model):
    """What one signal says about one claim."""

    framework_id: str
    signal: int
    verdict: Literal["confirmed", "contradicted", "irrelevant"]


class NewClaim(Model):
    """A new claim: from three or more signals, or in place of two or more that it merges."""

    name: _Line
    description: _Line
    domain: _Line = "general"
    confidence: Score = 0.3
    signals: tuple[int, ...] = ()
    merges: tuple[str, ...] = ()
    triggers: tuple[_Line, ...] = ()
    steps: tuple[_Line, ...] = ()


class Evolution(Model):
    """Refine a claim, with its new description as the text, or retire it, with the reason."""

    framework_id: str
    action: Literal["refine", "retire"]
    text: _Line


class NewLesson(Model):
    text: _Line
    context: _Line = ""
    confidence: Score = 0.5
    signals: tuple[int, ...] = ()


class NewTension(Model):
    """Two claims that conflict, and which to prefer in what context."""

    framework_id: str
    other_id: str
    note: _Line = ""
    context: _Line = ""
    prefer_id: str | None = None
    resolved: bool = False


class Proposal(Model):
    tests: tuple[Verdict, ...] = Field(default=(), max_length=_MOST)
    new_frameworks: tuple[NewClaim, ...] = Field(default=(), max_length=_MOST)
    evolutions: tuple[Evolution, ...] = Field(default=(), max_length=_MOST)
    lessons: tuple[NewLesson, ...] = Field(default=(), max_length=_MOST)
    tensions: tuple[NewTension, ...] = Field(default=(), max_length=_MOST)
    exemplars: tuple[int, ...] = Field(default=(), max_length=_MOST)
    insight: _Line
