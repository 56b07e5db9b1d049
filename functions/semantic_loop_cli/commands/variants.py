"""List the variants that the breeder wrote, or edit, approve or reject some."""

from argparse import ArgumentParser, Namespace
from typing import get_args

from semantic_loop.breeding.models import Variant, VariantStatus
from semantic_loop.models.fields import DEFAULT_LIMIT
from semantic_loop_cli.loops import open_loop
from semantic_loop_cli.output import counted, note, print_json, print_result, print_table, say


def add_arguments(parser: ArgumentParser) -> None:
    verdict = parser.add_mutually_exclusive_group()
    verdict.add_argument("--approve", nargs="+", metavar="ID", help="make items of these")
    verdict.add_argument("--reject", nargs="+", metavar="ID", help="turn these down")
    verdict.add_argument("--edit", nargs=2, metavar=("ID", "TEXT"), help="reword this one")
    parser.add_argument("--tribe", help="list only this tribe's")
    parser.add_argument("--kind", help="list only this kind")
    parser.add_argument(
        "--status",
        choices=[*get_args(VariantStatus), "all"],
        default="pending",
        help="list only these (default: %(default)s)",
    )
    parser.add_argument("--limit", type=int, default=DEFAULT_LIMIT, help="list at most this many")


def run(arguments: Namespace) -> None:
    with open_loop() as loop:
        if ids := arguments.approve or arguments.reject:
            changed = loop.approve(ids) if arguments.approve else loop.reject(ids)
            verb = "Approved" if arguments.approve else "Rejected"
            print_result(arguments, {"changed": changed}, f"{verb} {counted(changed, 'variant')}.")
        elif arguments.edit:
            variant = loop.edit_variant(*arguments.edit)
            print_result(arguments, variant, f"Reworded {variant.id}, which is {variant.status}.")
        else:
            variants = loop.variants(
                tribe=arguments.tribe,
                kind=arguments.kind,
                status=None if arguments.status == "all" else arguments.status,
                limit=arguments.limit,
            )
            _show_variants(variants, arguments)


def _show_variants(variants: list[Variant], arguments: Namespace) -> None:
    if arguments.json:
        print_json({"variants": variants})
    elif not variants:
        say("No variants." if arguments.status == "all" else f"No {arguments.status} variants.")
    else:
        rows = [
            (variant.id, variant.tribe, variant.status, variant.content) for variant in variants
        ]
        print_table(["Id", "Tribe", "Status", "Content"], rows)
        if any(variant.status == "pending" for variant in variants):
            note("Decide with --approve ID... or --reject ID...")
