"""Write a row for each pick, with its context, its text and its results.

It is CSV, or JSON Lines with --json or a FILE that ends in .jsonl or .ndjson.
"""

import io
import json
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Iterator
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any, TextIO

from semantic_loop.files.delimited import write_rows
from semantic_loop.reports.rules.rows import COLUMNS
from semantic_loop_cli.loops import open_loop
from semantic_loop_cli.output import counted, note
from semantic_loop_cli.output_files import replacing
from semantic_loop_cli.terminal_text import harmless


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "file", nargs="?", type=Path, metavar="FILE", help="default: standard output"
    )
    parser.add_argument("--tribe", help="this tribe's picks alone")
    parser.add_argument("--kind", help="this kind's picks alone")
    parser.add_argument("--since", metavar="TIME", help="from this ISO 8601 date or time on")
    parser.add_argument("--json", action="store_true", help="write JSON Lines")


def run(arguments: Namespace) -> None:
    target: Path | None = arguments.file
    as_json = arguments.json or (target and target.suffix.lower() in (".jsonl", ".ndjson"))
    write = _write_json_lines if as_json else _write_csv
    with open_loop() as loop:
        rows = loop.history(tribe=arguments.tribe, kind=arguments.kind, since=arguments.since)
        if target is None:
            if isinstance(sys.stdout, io.TextIOWrapper) and not sys.stdout.isatty():
                sys.stdout.reconfigure(encoding="utf-8", newline="")
            write(rows, sys.stdout)
            return
        with replacing(target, "utf-8" if as_json else "utf-8-sig") as file:
            count = write(rows, file)
    note(f"Wrote {counted(count, 'pick')} to {target}")


def _write_json_lines(rows: Iterable[dict[str, Any]], file: TextIO) -> int:
    count = 0
    for row in rows:
        print(json.dumps(row, default=datetime.isoformat), file=file)
        count += 1
    return count


def _write_csv(rows: Iterable[dict[str, Any]], file: TextIO) -> int:
    """The header needs every attribute's name, so the rows wait on disk until the last is read."""
    columns, on_terminal = dict.fromkeys(COLUMNS), file.isatty()

    def noted() -> Iterator[dict[str, Any]]:
        for row in rows:
            columns.update(dict.fromkeys(row))
            yield row

    def cell(value: object) -> object:
        if isinstance(value, list):
            value = json.dumps(value, ensure_ascii=False)
        return harmless(value) if on_terminal and isinstance(value, str) else value

    with TemporaryFile("w+", encoding="utf-8") as waiting:
        count = _write_json_lines(noted(), waiting)
        waiting.seek(0)
        write_rows(file, [[*map(cell, columns)]])
        write_rows(file, ([cell(row.get(c)) for c in columns] for row in map(json.loads, waiting)))
    return count
