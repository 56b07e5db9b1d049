"""Ranked drafts, in the terminal."""

from semantic_loop.models.config import LoopConfig
from semantic_loop_cli.output import say
from semantic_loop_functions.report_page.figures import brief
from semantic_loop_functions.report_page.units import draft_unit
from semantic_loop_functions.seed import Ranked

_WIDTH = 70


def show_ranked(config: LoopConfig, ranked: Ranked) -> None:
    if not ranked.drafts:
        return
    unit, trust = draft_unit(ranked.drafts[0], config), ranked.drafts[0].trust
    for place, draft in enumerate(ranked.drafts, 1):
        say(f"{place}. {draft.content}", "bold")
        say(f"   Expected to do {_compared(draft.ratio)} a typical post")
        if draft.measure:
            rate, low, high = (unit.figure(n or 0) for n in (draft.rate, draft.low, draft.high))
            say(f"   {unit.name}: about {rate}, and 90% likely to be {low} to {high}")
        for reason in draft.reasons:
            say(f"   {reason}")
        for post in draft.similar:
            text = brief(post.content, _WIDTH)
            say(f"   Like “{text}”, which did {_compared(post.ratio)} usual", "dim")
        say()
    say(trust.summary, "dim" if trust.verdict == "skill" else "yellow")


def _compared(ratio: float) -> str:
    if not (percent := round(100 * (ratio - 1))):
        return "as well as"
    return f"{abs(percent):,}% {'better' if percent > 0 else 'worse'} than"
