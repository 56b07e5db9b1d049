"""Grouping unmatched messages by topic."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from semantic_loop.core.rules.keywords import overlap, terms
from semantic_loop.routing.models.records import UnmatchedMessage
from semantic_loop.routing.models.reviews import ContentGap
from semantic_loop.routing.rules.kernels import Floats, Similarity
from semantic_loop.routing.rules.topics import keywords, topic_words
from semantic_loop.routing.rules.vectors import unpack

_CLOSE_IN_MEANING = 0.3
_CLOSE_IN_WORDS = 0.15
_SHOWN = 5


class Gap(NamedTuple):
    summary: ContentGap
    messages: list[UnmatchedMessage]
    """The most typical first."""


def group_gaps(messages: Sequence[UnmatchedMessage]) -> list[Gap]:
    """The most asked first."""
    if not messages:
        return []
    closeness = _closeness(messages)
    topics = [
        _by_typicality([messages[at] for at in group], closeness[np.ix_(group, group)])
        for group in _cluster(closeness)
    ]
    gaps = map(_gap, topics, keywords([[each.message for each in topic] for topic in topics]))
    return sorted(gaps, key=lambda gap: (gap.summary.count, gap.summary.last_seen_at), reverse=True)


def _closeness(messages: Sequence[UnmatchedMessage]) -> Floats:
    """Between every two, scaled so that 1 is just close enough to be one topic.

    Two messages are compared by meaning if both have a vector of the commonest model.
    """
    term_sets = [terms(" ".join(topic_words(message.message))) for message in messages]
    closeness = np.array([[overlap(a, b) / _CLOSE_IN_WORDS for b in term_sets] for a in term_sets])
    spaces = {at: (m.model, len(m.vector)) for at, m in enumerate(messages) if m.vector}
    for commonest, _ in Counter(spaces.values()).most_common(1):
        places = [at for at, space in spaces.items() if space == commonest]
        texts = [messages[at].message for at in places]
        vectors = np.array([unpack(messages[at].vector or "") for at in places])
        similarity = Similarity.fit(texts, vectors, places).to(texts, vectors)
        closeness[np.ix_(places, places)] = similarity / _CLOSE_IN_MEANING
    return closeness


def _cluster(closeness: Floats) -> list[list[int]]:
    """Average linkage: join the two closest groups, for as long as they are close enough."""
    groups = [[at] for at in range(len(closeness))]
    between = closeness.copy()
    np.fill_diagonal(between, -np.inf)
    while True:
        a, b = divmod(int(between.argmax()), len(between))
        if between[a, b] < 1:
            return [group for group in groups if group]
        sizes = len(groups[a]), len(groups[b])
        between[a] = between[:, a] = np.average(between[[a, b]], axis=0, weights=sizes)
        between[b] = between[:, b] = -np.inf
        groups[a], groups[b] = groups[a] + groups[b], []


def _by_typicality(
    members: Sequence[UnmatchedMessage], closeness: Floats
) -> list[UnmatchedMessage]:
    typicality = closeness @ [member.count for member in members]
    return [members[at] for at in np.argsort(-typicality, kind="stable")]


def _gap(members: list[UnmatchedMessage], words: Sequence[str]) -> Gap:
    summary = ContentGap(
        id=members[0].id,
        label=members[0].message,
        count=sum(member.count for member in members),
        keywords=tuple(words[:_SHOWN]),
        examples=tuple(member.message for member in members[:_SHOWN]),
        last_seen_at=max(member.last_seen_at for member in members),
    )
    return Gap(summary, members)
