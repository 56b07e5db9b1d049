"""List items with their counts, a page at a time, or show all that is known of one."""

from argparse import ArgumentParser, Namespace
from typing import get_args

from semantic_loop.curation import ItemDetails, ItemPage, ItemQuery, ItemSort, ItemStatus
from semantic_loop.models.fields import DEFAULT_DAYS
from semantic_loop_cli.loops import open_loop
from semantic_loop_cli.output import note, print_result, print_table, say

_SHOWN = 100  # Characters of a text, in a list.


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("id", nargs="?", metavar="ITEM_ID", help="show this one")
    parser.add_argument(
        "--days", type=int, default=DEFAULT_DAYS, help="with ITEM_ID, the days of results to show"
    )
    parser.add_argument("--tribe", help="list only this tribe's")
    parser.add_argument("--kind", help="list only this kind")
    parser.add_argument("--search", metavar="WORDS", help="list those that have all of these")
    parser.add_argument("--status", choices=get_args(ItemStatus), help="list only these")
    parser.add_argument(
        "--sort", choices=get_args(ItemSort), default="newest", help="default: %(default)s"
    )
    parser.add_argument("--after", metavar="NEXT", help="go on from the page before")
    parser.add_argument("--limit", type=int, default=50, help="list at most this many")


def run(arguments: Namespace) -> None:
    with open_loop() as loop:
        if arguments.id:
            print_result(arguments, loop.item(arguments.id, days=arguments.days), _show_item)
        else:
            query = {name: getattr(arguments, name) for name in ItemQuery.model_fields}
            print_result(arguments, loop.items(**query), _show_page)


def _show_page(page: ItemPage) -> None:
    if not page.items:
        say("No items.")
        return
    rows = [
        (i.id, i.tribe, i.status, i.attempts, _counts(i.counts), i.content[:_SHOWN])
        for i in page.items
    ]
    print_table(["Id", "Tribe", "Status", ">Results", "Counts", "Content"], rows)
    if page.next:
        of_all = "" if page.total is None else f"{len(page.items)} of {page.total:,}. "
        note(f"{of_all}For more, add --after {page.next}")


def _show_item(item: ItemDetails) -> None:
    say(item.content, "bold")
    say(f"{item.id}: {item.kind} in {item.tribe}, {item.status}. {_counts(item.counts)}")
    tables: dict[tuple[str, ...], list[tuple[object, ...]]] = {
        ("Until", "Earlier text", "Its results are with"): [
            (text.replaced_at.date(), text.content, text.former_id) for text in item.earlier_texts
        ],
        ("Day", ">Picks", ">Results", "Counts"): [
            (d.day, d.picks, d.results, _counts(d.counts)) for d in item.days if d.exposures
        ],
        ("Post", "Platform", "Published", "Counts"): [
            (p.post_id, p.platform, p.published_at.date(), _counts(p.counts)) for p in item.posts
        ],
        ("Pick", "Made"): [(p.id, f"{p.created_at:%Y-%m-%d %H:%M}") for p in item.picks],
        ("Bred from", "Content"): [(each.id, each.content) for each in item.ancestors],
        ("Variant", "Status", "Content"): [(v.id, v.status, v.content) for v in item.children],
    }
    for columns, rows in tables.items():
        if rows:
            say()
            print_table(columns, rows)


def _counts(counts: dict[str, float]) -> str:
    return ", ".join(f"{count:,.10g} {name}" for name, count in counts.items())
