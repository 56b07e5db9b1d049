"""Undo `archive`, so that these items are selected again."""

from argparse import ArgumentParser, Namespace

from semantic_loop_cli.loops import open_loop
from semantic_loop_cli.output import counted, print_result


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("ids", nargs="+", metavar="ITEM_ID")


def run(arguments: Namespace) -> None:
    with open_loop() as loop:
        changed = loop.restore(arguments.ids)
    print_result(arguments, {"changed": changed}, f"Restored {counted(changed, 'item')}.")
