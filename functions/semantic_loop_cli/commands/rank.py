"""Rank the drafts in a file by what they are likely to earn. Nothing is stored.

The file is read as `seed` reads one: a draft on each line, or a table. Further columns, such as
format or tags, count too."""

from argparse import ArgumentParser, Namespace
from functools import partial
from pathlib import Path

from semantic_loop.imports.item_files import ItemReader
from semantic_loop.loop import context_of
from semantic_loop_cli.loops import open_loop
from semantic_loop_cli.output import note, print_result
from semantic_loop_cli.ranked import show_ranked
from semantic_loop_functions.seed import Ranked


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", type=Path, help="or - for standard input")
    parser.add_argument("--tribe", help="whose past posts to go by")
    parser.add_argument("--column", metavar="HEADING", help="the column that holds the text")
    parser.add_argument("--encoding", help="such as cp1252 (default: inferred)")


def run(arguments: Namespace) -> None:
    reader = ItemReader(column=arguments.column, encoding=arguments.encoding, note=note)
    drafts = [{"content": i.content, "metadata": i.metadata} for i in reader.read(arguments.file)]
    with open_loop() as loop:
        ranked = Ranked(drafts=loop.rank(drafts, tribe=arguments.tribe))
    print_result(arguments, ranked, partial(show_ranked, context_of(loop).config))
