"""Share a wave of people, such as part of a mailing list, among a pool's items.

Each item that gets anyone has one stored pick. Report all its results under that pick's id.
"""

from argparse import ArgumentParser, Namespace

from semantic_loop.loop import context_of
from semantic_loop.models.splits import SplitRequest
from semantic_loop_cli.loops import open_loop
from semantic_loop_cli.output import note, print_result, print_table
from semantic_loop_functions.select import Split, split


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("size", type=int, metavar="SIZE", help="how many people are in this wave")
    parser.add_argument("--remaining", type=int, metavar="N", help="how many are still to come")
    parser.add_argument("--tribe", help="share among this tribe's items")
    parser.add_argument("--kind", help="and only those of this kind")
    parser.add_argument(
        "--exclude", action="append", metavar="ITEM_ID", help="leave it out; may be repeated"
    )


def run(arguments: Namespace) -> None:
    given = {name: getattr(arguments, name, None) for name in SplitRequest.model_fields}
    with open_loop() as loop:
        reply = split(context_of(loop), SplitRequest.parse(given))
    print_result(arguments, reply, _show)


def _show(reply: Split) -> None:
    rows = ([f"{pick.size:,}", pick.content, pick.pick_id] for pick in reply.picks)
    print_table([">People", "Item", "Pick"], rows)
    if degraded := reply.picks[0].degraded:
        note(f"degraded: {degraded}", "yellow")
