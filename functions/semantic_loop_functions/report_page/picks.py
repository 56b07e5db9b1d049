"""A pick's motive, in a word or two."""

from semantic_loop.models.picks import PickRecord
from semantic_loop.reports.explaining import is_sticky


def motive(pick: PickRecord) -> str:
    why = pick.explanation
    if pick.arm == "holdout":
        return "Holdout"
    if pick.size is not None:
        return "Share of a split"
    if why and why.considered == 1:
        return "Only item"
    if why and not why.chosen.attempts:
        return "First try"
    if pick.strategy == "explore":
        return "Exploring"
    if why:
        return "Best bet"
    return "Same as before" if is_sticky(pick) else "Top score"
