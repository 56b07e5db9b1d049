"""Change an item's text, metadata or life, or pause it."""

import json
from argparse import ArgumentParser, BooleanOptionalAction, Namespace

from semantic_loop.curation import ItemUpdate
from semantic_loop.errors import ValidationError
from semantic_loop_cli.life_flags import add_life_flags
from semantic_loop_cli.loops import open_loop
from semantic_loop_cli.output import print_result


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("id", metavar="ITEM_ID", help="as `items` lists it")
    parser.add_argument("--content", metavar="TEXT", help="a rewritten text starts afresh")
    parser.add_argument("--metadata", metavar="JSON", help="an object, which replaces all of it")
    parser.add_argument("--paused", action=BooleanOptionalAction, help="stop selecting it")
    add_life_flags(parser, "when it is offered")


def run(arguments: Namespace) -> None:
    changes = {name: getattr(arguments, name) for name in ItemUpdate.model_fields if name != "id"}
    if all(value is None for value in changes.values()):
        raise ValidationError("say what to change, with an option such as --content or --paused")
    if arguments.metadata is not None:
        changes["metadata"] = _metadata(arguments.metadata)
    with open_loop() as loop:
        item = loop.update(arguments.id, **changes)
    afresh = f" It starts afresh; its results stay with {item.former_id}." if item.former_id else ""
    print_result(arguments, item, f"Updated {item.id}, which is {item.status}.{afresh}")


def _metadata(text: str) -> object:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        raise ValidationError("""--metadata: write it as JSON, as in '{"tag": "sale"}'""") from None
