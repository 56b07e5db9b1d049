"""Have the chat model write posts on a topic, and show those that rank first."""

from argparse import ArgumentParser, Namespace
from functools import partial

from semantic_loop.loop import context_of
from semantic_loop_cli.loops import open_loop
from semantic_loop_cli.output import print_result
from semantic_loop_cli.ranked import show_ranked
from semantic_loop_functions.seed import Ranked


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("topic", metavar="TOPIC", help="what they should be about")
    parser.add_argument("--tribe", help="whose past posts to go by")
    parser.add_argument("--count", type=int, default=5, metavar="N", help="how many (default: 5)")


def run(arguments: Namespace) -> None:
    with open_loop() as loop:
        drafts = loop.draft(arguments.topic, tribe=arguments.tribe, count=arguments.count)
    print_result(arguments, Ranked(drafts=drafts), partial(show_ranked, context_of(loop).config))
