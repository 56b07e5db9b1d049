"""Add the items in a file: lines of text, CSV, a workbook, JSON, JSON Lines, RSS or Atom.

A table needs a column headed content, text, hook, subject or the like. It may also have
tribe, kind, id, single_use, starts_at, ends_at and rest_hours; other columns become metadata.
Seeding a file again changes nothing."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from semantic_loop.core.rules.batches import batches
from semantic_loop.core.rules.items import item_id
from semantic_loop.core.rules.repeats import merge_warning
from semantic_loop.errors import ValidationError
from semantic_loop.imports.item_files import ItemReader
from semantic_loop.models.items import ItemInput
from semantic_loop_cli.life_flags import add_life_flags, life_of
from semantic_loop_cli.loops import open_loop
from semantic_loop_cli.output import counted, note, print_json, print_result, progress, say
from semantic_loop_cli.runs import describe_run

_BATCH = 1000


def add_arguments(parser: ArgumentParser) -> None:
    origin = parser.add_mutually_exclusive_group(required=True)
    origin.add_argument(
        "file", metavar="FILE", type=Path, nargs="?", help="or - for standard input"
    )
    origin.add_argument(
        "--sources", action="store_true", help="read the configured sources instead"
    )
    parser.add_argument("--tribe", help="for items that name none")
    parser.add_argument("--kind", help="for items that name none")
    parser.add_argument("--column", metavar="HEADING", help="the column that holds the text")
    parser.add_argument("--encoding", help="such as cp1252 (default: inferred)")
    add_life_flags(parser, "when an item is offered, unless the file says")


def run(arguments: Namespace) -> int:
    return _seed_sources(arguments) if arguments.sources else _seed_file(arguments)


def _seed_file(arguments: Namespace) -> int:
    reader = ItemReader(
        tribe=arguments.tribe,
        kind=arguments.kind,
        column=arguments.column,
        encoding=arguments.encoding,
        note=note,
        life=life_of(arguments),
    )
    inputs = list(reader.read(arguments.file))
    ids = [item_id(given) for given in inputs]
    items: dict[str, ItemInput] = dict(zip(ids, inputs, strict=True))
    if warning := merge_warning(ids, inputs):
        note(warning)
    with open_loop() as loop, progress("Seeding", total=len(items)) as advance:
        for batch in batches(list(items.values()), _BATCH):
            advance(len(loop.seed(batch)))
    if arguments.json:
        shown = {"tribe", "kind", "content"}
        listed = [{"id": key} | item.model_dump(include=shown) for key, item in items.items()]
        print_json({"items": listed})
    else:
        tribes = sorted({item.tribe for item in items.values()})
        where = f"the tribe {tribes[0]}" if len(tribes) == 1 else counted(len(tribes), "tribe")
        say(f"Seeded {counted(len(items), 'item')} in {where}.")
    return 0


def _seed_sources(arguments: Namespace) -> int:
    if life_of(arguments):
        raise ValidationError("--sources: takes no flag for a life; give the sources such columns")
    for name in ("tribe", "kind", "column", "encoding"):
        if getattr(arguments, name) is not None:
            note(f"warning: --{name} is ignored; give each source its own `{name}`", "yellow")
    with open_loop() as loop:
        if not loop.config.sources:
            raise ValidationError(
                "--sources: none is configured; add [[sources]] to the definition"
            )
        record = loop.seed_sources()
    print_result(arguments, record, f"Seeding: {describe_run(record)}.")
    return 1 if record.problems else 0
