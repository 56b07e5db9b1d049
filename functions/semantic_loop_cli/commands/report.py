"""Show what is winning, how sure that is, and what the loop has earned.

--html writes the whole report as one page, with charts. --csv writes a row for every item.
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from semantic_loop.errors import ValidationError
from semantic_loop.files.delimited import write_csv
from semantic_loop.models.fields import DEFAULT_DAYS
from semantic_loop.reports.models.overview import ExplainedPick, Overview
from semantic_loop.reports.models.report import ItemReport
from semantic_loop_cli.loops import open_loop
from semantic_loop_cli.output import add_json_option, note, print_json, print_table, say
from semantic_loop_functions.report_page import answers, pages, tables
from semantic_loop_functions.report_page.figures import Siblings, brief, chance, counted, moment
from semantic_loop_functions.report_page.segments import Preference, preferences
from semantic_loop_functions.report_page.spelling import similar
from semantic_loop_functions.report_page.standings import Standing, standings
from semantic_loop_functions.report_page.units import plain_counts

_ROWS = 20
_TEXT_WIDTH = 60
_COLOURS = {"good": "green", "plain": "", "warning": "yellow"}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--tribe", help="report on this tribe alone")
    parser.add_argument("--kind", help="report on this kind alone")
    parser.add_argument(
        "--days", type=int, default=DEFAULT_DAYS, help="days of traffic (default: %(default)s)"
    )
    parser.add_argument("--pick", metavar="PICK_ID", help="say why this pick was made, instead")
    parser.add_argument("--html", type=Path, metavar="FILE", help="write the page")
    parser.add_argument("--csv", type=Path, metavar="FILE", help="write the items' figures")
    add_json_option(parser)


def run(arguments: Namespace) -> None:
    if arguments.pick is not None:
        _explain(arguments)
        return
    with open_loop() as loop:
        overview = loop.overview(tribe=arguments.tribe, kind=arguments.kind, days=arguments.days)
        if overview.tribe and not overview.items:
            _suggest(overview.tribe, [each.tribe for each in loop.tribes()])
    if arguments.html:
        _write_page(arguments.html, pages.report_page(overview))
    if arguments.csv:
        write_csv(arguments.csv, tables.ranking(overview.items))
        note(f"Wrote {counted(len(overview.items), 'item')} to {arguments.csv}")
    if arguments.json:
        print_json(overview)
    elif not (arguments.html or arguments.csv):
        _show(overview)
    for warning in overview.warnings:
        note(f"warning: {warning}", "bold yellow")


def _suggest(tribe: str, tribes: list[str]) -> None:
    if tribe not in tribes and (close := similar(tribe, tribes)):
        note(f"No tribe is called {tribe!r}; did you mean {close[0]!r}?", "bold yellow")


def _explain(arguments: Namespace) -> None:
    if arguments.csv:
        raise ValidationError("--csv: it lists items, not a pick; leave it or --pick out")
    with open_loop() as loop:
        pick = loop.explain(arguments.pick)
    if arguments.html:
        _write_page(arguments.html, pages.pick_page(pick))
    if arguments.json:
        print_json(pick)
    elif not arguments.html:
        _show_pick(pick)


def _write_page(path: Path, page: str) -> None:
    path.write_text(page, encoding="utf-8")
    note(f"Wrote {path}")


def _show(overview: Overview) -> None:
    tribes = standings(overview)
    for question, answer in (
        (answers.winning_title(tribes), answers.winning(tribes)),
        ("Over random", answers.earned(overview)),
        ("Last result", answers.arriving(overview)),
    ):
        say(f"{question:<13}{answer.headline} ({answer.label.lower()})", _COLOURS[answer.tone])
        say(f"{'':<13}{': '.join(filter(None, (answer.span, answer.detail)))}", "dim")
    if len(overview.trust) == 1:
        (trust,) = overview.trust
        whose = f"{brief(trust.tribe, _TEXT_WIDTH)}: " if len(tribes) > 1 else ""
        say(f"{'Drafts':<13}{whose}{trust.summary}")
    if overview.warnings:
        count = len(overview.warnings)
        say(f"{'Warnings':<13}{count:,}, to read before you act on these figures", "bold yellow")
    say()
    if len(tribes) == 1:
        _show_items(tribes[0])
    elif tribes:
        _show_tribes(tribes)
    if overview.segments:
        _show_segments(preferences(overview.segments, tribes), name_tribes=len(tribes) > 1)
    if overview.variants:
        say("\nVariants await approval: semantic-loop variants")
    if overview.gaps:
        say(f"\n{counted(sum(gap.count for gap in overview.gaps), 'message')} found no route.")
    note("\nFor the charts, the playbook and the latest picks: --html FILE")


def _show_items(standing: Standing) -> None:
    shared, items = standing.shared_unit, standing.items[:_ROWS]
    among = Siblings(item.content for item in items)

    def described(item: ItemReport) -> str:
        lines = [brief(item.content, _TEXT_WIDTH, among), " · ".join(plain_counts(item))]
        if not shared:
            lines.append(f"Measured as: {standing.unit(item).where}")
        if item.absence:
            lines.append(f"Not offered: {item.absence}")
        if item.guardrail:
            lines.append(f"Held back: {item.guardrail}")
        return "\n  ".join(filter(None, lines))

    def rates(item: ItemReport) -> tuple[str | None, ...]:
        if not standing.results:
            return None, None, None
        low, rate, high = map(standing.unit(item).figure, (item.low, item.rate, item.high))
        return (
            rate,
            f"{low} to {high}",
            "–" if item.guardrail or item.sidelined else chance(item.p_best),
        )

    unit = shared.name if shared and standing.results else "Rate"
    print_table(
        ["Item", f">{unit}", ">90% range", ">Chance best", ">Results"],
        [(described(item), *rates(item), f"{item.attempts:,}") for item in items],
    )
    for definition in standing.definitions if standing.results else ():
        say(definition, "dim")
    if (more := len(standing.items) - _ROWS) > 0:
        say(f"and {more:,} more; --csv FILE and --json hold them all", "dim")


def _show_tribes(tribes: list[Standing]) -> None:
    def leader(standing: Standing) -> str | None:
        text = brief(standing.leader.content, _TEXT_WIDTH) if standing.leader else None
        return f"{text} ({standing.gone})" if standing.gone else text

    print_table(
        ["Tribe", "Leader", "Verdict", ">Chance best", ">Results"],
        [
            (
                brief(each.tribe, _TEXT_WIDTH),
                leader(each),
                each.verdict,
                each.leader and chance(each.leader.p_best),
                f"{each.results:,}",
            )
            for each in tribes[:_ROWS]
        ],
    )
    more = f"and {len(tribes) - _ROWS:,} more; " if len(tribes) > _ROWS else ""
    say(f"{more}--tribe NAME ranks a tribe's items", "dim")


def _show_segments(found: list[Preference], *, name_tribes: bool) -> None:
    say("\nWho prefers something else", "bold")
    for each in found[:_ROWS]:
        where = f", in {brief(each.tribe, _TEXT_WIDTH)}" if name_tribes else ""
        say(f"  {brief(each.who, _TEXT_WIDTH)}{where} ({counted(each.results, 'result')})")
        texts = each.content, each.usual_content
        own, usual = (brief(text, _TEXT_WIDTH, Siblings(texts)) for text in texts)
        say(f"    {each.rate}  {own}")
        say(f"    {each.usual_rate}  {usual} (best overall)", "dim")
    if (more := len(found) - _ROWS) > 0:
        say(f"and {more:,} more; --json holds them all", "dim")


def _show_pick(pick: ExplainedPick) -> None:
    say(pick.content, "bold")
    say(f"  why        {pick.reason}")
    say(f"  when       {moment(pick.created_at)}, in tribe {pick.tribe}")
    say(f"  how        {pick.strategy}, with probability {pick.probability:.1%}")
    if pick.routing and pick.routing.chosen:
        say(f"  route      {pick.routing.chosen}, by {pick.routing.decided_by}")
    if why := pick.explanation:
        for name, estimate in (("this item", why.chosen), ("runner-up", why.runner_up)):
            if estimate:
                say(
                    f"  {name}  {estimate.ratio:.2f} ± {estimate.uncertainty:.2f} times a typical "
                    f"item, from {counted(estimate.attempts, 'result')}"
                )
    if pick.runner_up_content:
        among = Siblings([pick.content, pick.runner_up_content])
        say(f"             {brief(pick.runner_up_content, among=among)}", "dim")
