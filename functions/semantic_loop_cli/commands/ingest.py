"""Record what happened to a pick, an item or a post.

  semantic-loop ingest --pick ID --platform instagram views=900 likes=40
  semantic-loop ingest --item ID --platform support --score 1

For a file of past results, see: semantic-loop import
"""

from argparse import ArgumentParser, Namespace

from semantic_loop.core.ingestion import ingest_one
from semantic_loop.errors import ValidationError
from semantic_loop.loop import context_of
from semantic_loop.models.metrics import EngagementMetrics
from semantic_loop.models.outcomes import OutcomeInput
from semantic_loop_cli.loops import open_loop
from semantic_loop_cli.output import counted, note, print_result, say
from semantic_loop_functions.ingest import Accepted


def add_arguments(parser: ArgumentParser) -> None:
    metrics = ", ".join(EngagementMetrics.model_fields)
    parser.add_argument("metrics", nargs="*", metavar="METRIC=NUMBER", help=metrics)
    parser.add_argument("--platform", required=True, help="where it happened")
    parser.add_argument("--pick", metavar="ID", help="the pick that this is the result of")
    parser.add_argument("--item", metavar="ID", help="or the item")
    parser.add_argument("--post", metavar="ID", help="the metrics are this post's running totals")
    parser.add_argument("--score", metavar="X", help="a rating from 0 to 1, in place of metrics")
    parser.add_argument("--id", help="an id for the outcome, so that a repeat counts once")
    parser.add_argument("--occurred-at", metavar="TIME", help="in ISO 8601 (default: now)")


def run(arguments: Namespace) -> None:
    if not (arguments.pick or arguments.item or arguments.post):
        raise ValidationError("say what this is the result of, with --pick, --item or --post")
    if not arguments.metrics and arguments.score is None:
        raise ValidationError("say what happened, with metrics such as views=900, or --score")
    outcome = OutcomeInput.parse(
        {
            "item_id": arguments.item,
            "pick_id": arguments.pick,
            "post_id": arguments.post,
            "platform": arguments.platform,
            "metrics": _metrics(arguments.metrics),
            "engagement_score": arguments.score,
            "id": arguments.id,
            "occurred_at": arguments.occurred_at,
        }
    )
    with open_loop() as loop:
        result = Accepted.of(ingest_one(context_of(loop), outcome))
    print_result(arguments, result, _show)


def _metrics(pairs: list[str]) -> dict[str, str]:
    metrics: dict[str, str] = {}
    for pair in pairs:
        name, equals, number = pair.partition("=")
        if not equals:
            raise ValidationError(f"{pair}: write a metric as NAME=NUMBER, such as likes=40")
        if name in metrics:
            raise ValidationError(f"{name}: is given twice; give it once")
        metrics[name] = number
    return metrics


def _show(result: Accepted) -> None:
    if result.duplicate:
        say(f"Outcome {result.id} was already stored, so nothing changed.")
    elif result.counted:
        say(f"Stored outcome {result.id}, with engagement {result.engagement_score:.3f}.")
    else:
        why = "" if result.warnings else ": its post has a newer reading"  # Others are warned of.
        say(f"Stored outcome {result.id}, which does not count{why}.")
    say(f"Item {result.item_id} has {counted(result.attempts, 'attempt')}.")
    for warning in result.warnings:
        note(f"warning: {warning}", "yellow")
