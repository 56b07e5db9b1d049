"""The flags that say when and how often an item is offered."""

from argparse import ArgumentParser, BooleanOptionalAction, Namespace

from semantic_loop.models.items import ItemInput
from semantic_loop.models.lives import LIFE_FIELDS


def add_life_flags(parser: ArgumentParser, title: str) -> None:
    flags = parser.add_argument_group(title)
    flags.add_argument("--single-use", action=BooleanOptionalAction, help="offer it only once")
    flags.add_argument("--starts-at", metavar="TIME", help="offer from then: ISO 8601, or none")
    flags.add_argument("--ends-at", metavar="TIME", help="offer until then: ISO 8601, or none")
    flags.add_argument("--rest-hours", metavar="HOURS", help="wait this long after each use")


def life_of(arguments: Namespace) -> dict[str, object]:
    """The fields that the flags name, checked here so that no line of a file gets the blame."""
    life = {name: value for name in LIFE_FIELDS if (value := getattr(arguments, name)) is not None}
    ItemInput.parse({"content": "any", **life})
    return life
