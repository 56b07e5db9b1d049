"""Pick what to say now.

The pick is stored. Report what happened with: semantic-loop ingest --pick ID
"""

import json
from argparse import ArgumentParser, Namespace
from collections import defaultdict
from collections.abc import Iterable

from semantic_loop.errors import ValidationError
from semantic_loop.loop import context_of
from semantic_loop_cli.loops import open_loop
from semantic_loop_cli.output import note, print_result, say
from semantic_loop_functions.select import Pick, Picks, SelectBody, select


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("query", nargs="?", metavar="QUERY", help="what it should be about")
    parser.add_argument("--tribe", help="pick within this tribe")
    parser.add_argument("--kind", help="pick an item of this kind")
    parser.add_argument("--subject", help="who it is for; they keep the item that they were given")
    parser.add_argument(
        "--exclude", action="append", metavar="ITEM_ID", help="leave it out; may be repeated"
    )
    parser.add_argument("--count", type=int, metavar="N", help="pick up to N distinct items")
    parser.add_argument(
        "--min-similarity",
        type=float,
        metavar="X",
        help="how close to QUERY it must be, from 0 to 1",
    )
    parser.add_argument("--include-archived", action="store_true", help="archived items too")
    parser.add_argument("--route", action="store_true", help="let the query choose the tribe")
    parser.add_argument("--current", metavar="ROUTE", help="with --route, the conversation's route")
    parser.add_argument(
        "--hidden",
        action="append",
        metavar="ROUTE",
        help="with --route, leave it out; may be repeated",
    )
    parser.add_argument(
        "--context",
        action="append",
        metavar="NAME=VALUE",
        help="an attribute of the person; may be repeated, and a repeated name makes a list",
    )
    parser.add_argument("--message", metavar="TEXT", help="what they wrote; it filters nothing")


def run(arguments: Namespace) -> None:
    options = vars(arguments) | {"context": _attributes(arguments.context or ()) or None}
    body = SelectBody.parse(
        {name: options[name] for name in SelectBody.model_fields if options.get(name) is not None}
    )
    with open_loop() as loop:
        reply = select(context_of(loop), body)
    print_result(arguments, reply, _show)


def _attributes(pairs: Iterable[str]) -> dict[str, object]:
    texts = defaultdict[str, list[str]](list)
    for pair in pairs:
        name, equals, text = pair.partition("=")
        if not (name and equals):
            raise ValidationError(f"--context: {pair!r} is not NAME=VALUE, as in device=mobile")
        texts[name].append(text)
    return {name: each if each[1:] else _typed(each[0]) for name, each in texts.items()}


def _typed(text: str) -> object:
    """A number, true or false, as JSON writes them. So 02134 is text, and so is "34" in quotes."""
    try:
        value = json.loads(text, parse_constant=str)
    except (ValueError, RecursionError):
        return text
    return value if isinstance(value, bool | int | float | str) else text


def _show(reply: Pick | Picks) -> None:
    for pick in reply.picks if isinstance(reply, Picks) else [reply]:
        say(pick.content, "bold")
        say(f"  pick  {pick.pick_id}")
        say(f"  item  {pick.id}")
        say(f"  how   {pick.strategy}, with probability {pick.probability:.1%}")
        if pick.explanation:
            say(f"  why   {pick.explanation.reason}")
        if pick.degraded:
            note(f"degraded: {pick.degraded}", "yellow")
