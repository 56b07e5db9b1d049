"""Write everything that the loop has stored, as JSON that `load` reads.

Tables are read one after another. If results arrive meanwhile, run `rebuild` after loading.
"""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from semantic_loop_cli.backups import export
from semantic_loop_cli.loops import open_loop
from semantic_loop_cli.output import counted, print_result, progress
from semantic_loop_cli.output_files import replacing


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "file", nargs="?", type=Path, metavar="FILE", help="default: standard output"
    )


def run(arguments: Namespace) -> None:
    target: Path | None = arguments.file
    with open_loop() as loop:
        if target is None:
            export(loop, sys.stdout)
            return
        with replacing(target) as file, progress("Exporting"):
            counts = export(loop, file)
    summary = f"Wrote {counted(counts.total(), 'row')} to {target}."
    print_result(arguments, {"file": str(target), "rows": counts}, summary)
