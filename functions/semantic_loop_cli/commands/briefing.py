"""Print a tribe's playbook as text for a system prompt.

semantic-loop briefing --tribe support --message "I was charged twice"
"""

from argparse import ArgumentParser, Namespace

from semantic_loop.models.items import DEFAULT_TRIBE
from semantic_loop.signals.models.briefings import DEFAULT_TOKENS
from semantic_loop_cli.loops import open_loop
from semantic_loop_cli.output import note, print_json, say


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--tribe", default=DEFAULT_TRIBE, help="whose playbook (default: %(default)s)"
    )
    parser.add_argument(
        "--max-tokens",
        type=int,
        default=DEFAULT_TOKENS,
        metavar="N",
        help="the most that it may take up (default: %(default)s)",
    )
    parser.add_argument("--message", metavar="TEXT", help="what the assistant is about to answer")


def run(arguments: Namespace) -> None:
    with open_loop() as loop:
        text = loop.briefing(
            tribe=arguments.tribe, max_tokens=arguments.max_tokens, message=arguments.message
        )
    if arguments.json:
        print_json({"text": text})
    elif text:
        for line in text.splitlines():
            say(line)
    else:
        note("Nothing has been learned in this tribe yet, or nothing fits --max-tokens.")
