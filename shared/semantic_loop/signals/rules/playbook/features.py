"""All that a survey tests about a tribe's items, and how a claim about each feature begins.

A wording feature has a bare name. The tribe's own are `trait:format=reel`, `time:hour=18 UTC`
and `topic:sale code`.
"""

import json
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from semantic_loop.core.rules import traits
from semantic_loop.models.items import Candidate
from semantic_loop.signals.rules.playbook import topics, wording

WORDING = "wording"

_FORMAT, _TAGS = "format", "tags"
_FEWEST_ITEMS = 5
_MOST_TRAITS = 200
_FEWEST_FOR_A_TREND = 20
_ITEMS_PER_KNOT, _MOST_KNOTS = 50, 12

Places = dict[str, list[int]]
"""Which items have each feature."""


class Features(NamedTuple):
    families: list[Places]
    """Wording, then traits and times, then topics. Of two that are alike, the first is named."""
    covariates: list[dict[int, float]]
    """What is allowed for and never claimed, by item. An item that is left out has 0."""


def features_of(pools: Sequence[Sequence[Candidate]]) -> Features:
    """The items are numbered from 0, through one pool after another."""
    candidates = [candidate for pool in pools for candidate in pool]
    moments = {
        place: moment
        for place, each in enumerate(candidates)
        if (moment := traits.published_at(each.item.metadata, each.evidence))
    }
    worded: Places = defaultdict(list)
    texts = [[each.item.content for each in pool] for pool in pools]
    for place, found in enumerate(each for pool in texts for each in wording.features_of(pool)):
        for feature in sorted(found):
            worded[feature].append(place)
    described = _traits(candidates) | _times(moments)
    about = topics.topics_of([text for pool in texts for text in pool])
    # An item whose hour or format is unknown must not count as one that has another.
    known = [
        {place: 1.0 for name in described if name.startswith(start) for place in described[name]}
        for start in (f"time:{traits.WEEKDAY}=", f"time:{traits.HOUR}=", f"trait:{_FORMAT}=")
    ]
    return Features(
        families=[
            worded,
            _commonest(described),
            {f"topic:{' '.join(group)}": places for group, places in about.items()},
        ],
        covariates=[*filter(None, known), *_trend(moments)],
    )


def domain_of(feature: str) -> str:
    domain, colon, _ = feature.partition(":")
    return domain if colon else WORDING


def share_a_word(one: str, other: str) -> bool:
    """Whether these are topics with a word in common."""
    words = [set(name.removeprefix("topic:").split()) for name in (one, other)]
    return domain_of(one) == domain_of(other) == "topic" and bool(words[0] & words[1])


def subject_of(feature: str) -> str:
    domain, detail = domain_of(feature), feature.partition(":")[2]
    name, _, value = detail.partition("=")
    if domain == WORDING:
        return wording.SUBJECTS[feature]
    if domain == "topic":
        *others, last = map(_quoted, detail.split())
        return f"Items that mention {' or '.join(filter(None, [', '.join(others), last]))}"
    if domain == "time":
        when, space, zone = value.partition(" ")
        if name == traits.HOUR:
            return f"Posts published from {when}:00 to {when}:59{space}{zone}"
        return f"Posts published on a {when}{f' ({zone})' if zone else ''}"
    if name == _FORMAT:
        return f"Posts in the {_quoted(value)} format"
    if name == _TAGS:
        return f"Items tagged {_quoted(value)}"
    return f"Items whose {_quoted(name)} is {_quoted(value)}"


def _traits(candidates: Sequence[Candidate]) -> Places:
    places: Places = defaultdict(list)
    for place, each in enumerate(candidates):
        for trait in traits.metadata_traits(each.item.metadata):
            places[f"trait:{trait}"].append(place)
    return places


def _times(moments: dict[int, datetime]) -> Places:
    offsets = {moment.utcoffset() for moment in moments.values() if traits.has_hour(moment)}
    zone = " UTC" if offsets == {timedelta(0)} else ""
    places: Places = defaultdict(list)
    for place, moment in moments.items():
        for trait in traits.time_traits(moment):
            places[f"time:{trait}{zone}"].append(place)
    return places


def _commonest(places: Places) -> Places:
    """The rarer first: of two values that divide the items, it is the one worth naming."""
    names = sorted(places, key=lambda name: (len(places[name]), name))[-_MOST_TRAITS:]
    return {name: places[name] for name in names if len(places[name]) >= _FEWEST_ITEMS}


def _trend(moments: dict[int, datetime]) -> list[dict[int, float]]:
    """The basis of a linear spline in time, for the growth of the audience."""
    if len(moments) < _FEWEST_FOR_A_TREND:
        return []
    days = {place: moment.toordinal() for place, moment in moments.items()}
    ordered = sorted(days.values())
    step = max(_ITEMS_PER_KNOT, len(ordered) // _MOST_KNOTS)
    return [
        {place: day - knot for place, day in days.items() if day > knot}
        for knot in ordered[: -step // 2 : step] or ordered[:1]
    ]


def _quoted(value: str) -> str:
    """A user's text, which cannot close its own quotation marks."""
    return json.dumps("".join(filter(str.isprintable, value)), ensure_ascii=False)
