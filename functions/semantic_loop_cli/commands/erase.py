"""Remove a person's id, context, words and payloads. What they did goes on counting."""

from argparse import ArgumentParser, Namespace

from semantic_loop_cli.loops import open_loop
from semantic_loop_cli.output import counted, print_result


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "subject", metavar="SUBJECT", help="as it was given to select, route or signal"
    )


def run(arguments: Namespace) -> None:
    with open_loop() as loop:
        erased = loop.erase(arguments.subject)
    places = f"{counted(erased.picks, 'pick')}, {counted(erased.outcomes, 'outcome')}"
    print_result(
        arguments, erased, f"Erased from {places} and {counted(erased.signals, 'signal')}."
    )
