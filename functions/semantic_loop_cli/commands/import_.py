"""Import past posts and their results from an analytics export.

It reads CSV, xlsx, xls, ods, JSON, or a zip of CSV files, by what the columns mean.
Importing a file again changes nothing, and a newer export replaces the totals."""

import gc
from argparse import ArgumentParser, Namespace
from datetime import UTC, datetime
from pathlib import Path

from semantic_loop.errors import ValidationError
from semantic_loop.imports.models import DecimalMark, ImportReport
from semantic_loop.imports.rules.headings import MEANINGS, meaning_of
from semantic_loop.models.base import printable
from semantic_loop_cli.loops import open_loop
from semantic_loop_cli.output import counted, print_result, print_table, progress, say

_SKIPS_SHOWN = 15
_DECIMAL_MARKS: dict[str, DecimalMark] = {"point": ".", "comma": ","}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", type=Path, help="or - for standard input")
    parser.add_argument("--tribe", help="for posts that name none")
    parser.add_argument("--kind", help="for posts that name none")
    parser.add_argument("--platform", help="such as instagram (default: inferred)")
    parser.add_argument(
        "--map",
        metavar="MEANING=HEADING",
        action="extend",
        nargs="+",
        default=[],
        help=f"say what a column holds: {', '.join(MEANINGS)}, or a metric of your own",
    )
    parser.add_argument(
        "--dates", choices=["day-first", "month-first"], help="how to read 03/04/2025"
    )
    parser.add_argument("--decimal", choices=[*_DECIMAL_MARKS], help="the mark in 1.234 hours")
    parser.add_argument("--encoding", help="such as cp1252 (default: inferred)")
    parser.add_argument("--as-of", metavar="TIME", help="when it was exported: ISO 8601, or now")
    parser.add_argument("--single-use", action="store_true", help="never select these posts again")
    parser.add_argument("--dry-run", action="store_true", help="say what would happen")


def run(arguments: Namespace) -> None:
    gc.set_threshold(50_000)  # Else a seventh of the time goes to seeking cycles among the rows.
    with open_loop() as loop, progress("Importing", total=1) as advance:
        report = loop.import_posts(
            arguments.file,
            tribe=arguments.tribe,
            kind=arguments.kind,
            platform=arguments.platform,
            meanings=dict(_mapping(pair, loop.config.own_metrics) for pair in arguments.map),
            dates=arguments.dates,
            decimal=_DECIMAL_MARKS.get(arguments.decimal),
            encoding=arguments.encoding,
            as_of=datetime.now(UTC) if arguments.as_of == "now" else arguments.as_of,
            dry_run=arguments.dry_run,
            single_use=arguments.single_use,
            advance=advance,
        )
    print_result(arguments, report, _describe)
    if not report.posts and "text" not in report.columns.values():
        raise ValidationError(
            f"{arguments.file.name}: no row could be read as a post; pass --map text=HEADING"
        )


def _mapping(pair: str, own_metrics: tuple[str, ...]) -> tuple[str, str]:
    """A heading and its meaning. They may come in either order, and a meaning in other words."""
    first, _, second = (side.strip() for side in pair.partition("="))
    known = (*MEANINGS, *own_metrics)
    spelled = {name.lower(): name for name in known}
    orders = ((first, second), (second, first))
    named = [(heading, spelled.get(word.lower())) for word, heading in orders]
    named += [(heading, found.name) for word, heading in orders if (found := meaning_of(word))]
    for heading, name in named:
        if heading and name and name in known:
            return heading, name
    raise ValidationError(
        f"--map {printable(pair)}: write MEANING=HEADING, with one of {', '.join(known)}"
    )


def _describe(report: ImportReport) -> None:
    print_table(["Column", "Read as"], report.columns.items())
    if report.unused_columns:
        say(f"Not used: {'; '.join(report.unused_columns)}", "dim")
    say()
    for remark in report.notes:
        say(remark, "yellow")
    several_sheets = len({skipped.sheet for skipped in report.skipped}) > 1
    for skipped in report.skipped[:_SKIPS_SHOWN]:
        sheet = f" of {skipped.sheet}" if several_sheets else ""
        say(f"Skipped row {skipped.row}{sheet}: {skipped.reason}.", "yellow")
    if len(report.skipped) > _SKIPS_SHOWN:
        say(f"And {len(report.skipped) - _SKIPS_SHOWN:,} more; --json lists them all.", "yellow")
    verb = "Would import" if report.dry_run else "Imported"
    platforms = f" ({', '.join(report.platforms)})" if report.platforms else ""
    say(
        f"{verb} {counted(report.posts, 'post')}{platforms}: {report.new:,} new, "
        f"{report.updated:,} updated, {report.unchanged:,} unchanged; "
        f"{counted(len(report.skipped), 'row')} skipped.",
        "bold",
    )
    if report.new and not report.dry_run:
        say("See what leads with `semantic-loop report`.")
