"""Undo an outcome that should not have been reported."""

from argparse import ArgumentParser, Namespace

from semantic_loop_cli.loops import open_loop
from semantic_loop_cli.output import counted, print_result


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("id", metavar="OUTCOME_ID", help="as `ingest` or `link` printed it")


def run(arguments: Namespace) -> None:
    with open_loop() as loop:
        aggregate = loop.retract(arguments.id)
    summary = f"Retracted. Item {aggregate.item_id} has {counted(aggregate.attempts, 'attempt')}."
    print_result(arguments, aggregate, summary)
