"""Show what works in a tribe, and why we think so; or change it.

  semantic-loop playbook --tribe support --claim "Give the date before the apology."
  semantic-loop playbook --tribe support --teach claims.toml
  semantic-loop playbook --tribe support --rollback 7

It is as fresh as the last learn or reflection. --reflect runs one first.
"""

import json
import tomllib
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any, get_args

from semantic_loop.errors import UnavailableError, ValidationError
from semantic_loop.models.items import DEFAULT_TRIBE
from semantic_loop.signals.models.playbook import Playbook
from semantic_loop.signals.models.signals import Tier
from semantic_loop.signals.rules.summary import reflection_summary
from semantic_loop.signals.rules.tribe_state import trends
from semantic_loop.wiring.settings import read_text
from semantic_loop_cli.loops import open_loop
from semantic_loop_cli.output import counted, note, print_result, print_table, say

_SHOWN = 3


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--tribe", default=DEFAULT_TRIBE, help="whose playbook (default: %(default)s)"
    )
    parser.add_argument(
        "--reflect",
        nargs="?",
        const="quick",
        choices=get_args(Tier),
        help="first reflect on the waiting signals (default: quick)",
    )
    parser.add_argument("--claim", action="append", metavar="TEXT", help="add a claim of your own")
    parser.add_argument(
        "--teach", type=Path, metavar="FILE", help="add the `claims` of a TOML or JSON file"
    )
    parser.add_argument(
        "--retire",
        action="append",
        metavar="NAME",
        help="take out a claim by its name, a lesson by its text or an exemplar by its id",
    )
    parser.add_argument("--snapshots", action="store_true", help="list its earlier states")
    parser.add_argument("--rollback", type=int, metavar="NUMBER", help="return to a snapshot")


def run(arguments: Namespace) -> None:
    claims = [*(_claims_in(arguments.teach) if arguments.teach else ()), *(arguments.claim or ())]
    with open_loop() as loop:
        if arguments.rollback is not None:
            loop.rollback(arguments.rollback, tribe=arguments.tribe)
        if claims or arguments.retire:
            loop.teach(claims, tribe=arguments.tribe, retire=arguments.retire or ())
        if arguments.reflect:
            reflection = loop.reflect(tribe=arguments.tribe, tier=arguments.reflect)
            if reflection.status == "failed":
                raise UnavailableError(f"the reflection changed nothing: {reflection.error}")
            note(reflection_summary(reflection))
        playbook = loop.playbook(tribe=arguments.tribe)
    print_result(arguments, playbook, _show_snapshots if arguments.snapshots else _show)


def _claims_in(path: Path) -> list[Any]:
    text = read_text(path)
    try:
        held = json.loads(text) if path.suffix.lower() == ".json" else tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise ValidationError(f"--teach: {path} does not parse: {error}") from None
    claims = held["claims"] if isinstance(held, dict) and held.keys() == {"claims"} else held
    if not (isinstance(claims, list) and claims):
        raise ValidationError(f"--teach: {path} must hold a list of `claims`, and nothing else")
    return claims


def _show_snapshots(playbook: Playbook) -> None:
    if not playbook.snapshots:
        say("No snapshots yet. One is taken before each change.")
        return
    print_table(
        [">Snapshot", "Taken (UTC)", "Before", ">Claims", ">Lessons", ">Exemplars"],
        [
            (s.number, f"{s.at:%Y-%m-%d %H:%M}", s.before, s.claims, s.lessons, s.exemplars)
            for s in playbook.snapshots
        ],
    )
    note("Return to one with --rollback NUMBER")


def _show(playbook: Playbook) -> None:
    say(f"Playbook of {playbook.tribe} ({playbook.phase})", "bold")
    say(", ".join(f"{level} {trend}" for level, trend in trends(playbook.state).items()))
    say()
    if playbook.live:
        print_table(
            ["Claim", "Evidence", ">Confidence", "Detail"],
            [(c.name, c.evidence_tier, f"{c.confidence:.0%}", c.statement) for c in playbook.live],
        )
    else:
        say("No claims yet. They come from learn and --reflect, or from you with --claim.")

    names = {claim.id: claim.name for claim in playbook.live}
    _section("Lessons", [lesson.text for lesson in playbook.lessons[:_SHOWN]])
    _section(
        counted(len(playbook.exemplars), "exemplar"),
        [f"{e.id} {e.context!r} → {e.excerpt!r}" for e in playbook.exemplars[:_SHOWN]],
    )
    _section(
        "Tensions",
        [
            " against ".join(names.get(side, side) for side in tension.between)
            for tension in playbook.tensions
            if tension.status == "open"
        ],
    )
    _section(
        "Where signals gather",
        [
            f"{spot.excerpt} ({', '.join(f'{n} {kind}' for kind, n in spot.counts.items())})"
            for spot in playbook.hotspots
        ],
    )


def _section(title: str, lines: list[str]) -> None:
    if lines:
        say()
        say(title, "bold")
    for line in lines:
        say(f"  {line}")
