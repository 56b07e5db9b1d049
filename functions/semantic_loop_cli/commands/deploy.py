"""Deploy the functions to AWS Lambda or to Google Cloud.

It checks the settings, the credentials and the schema first. It is safe to run again: it changes
only what differs, and so resumes a run that failed.
"""

import re
import sys
from argparse import ArgumentParser, Namespace
from dataclasses import replace
from html import escape
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx

from semantic_loop.errors import UnavailableError, ValidationError
from semantic_loop.models.base import unknown_name
from semantic_loop.wiring.settings import load_definition, read_settings
from semantic_loop_cli.deploy.deployment import Address, Deployment, UnreadyError
from semantic_loop_cli.deploy.plan import Change
from semantic_loop_cli.deploy.targets import PYTHONS, Target
from semantic_loop_cli.output import counted, note, print_json, print_table, say
from semantic_loop_functions.runtime import Function
from semantic_loop_functions.runtime.declaration import discover
from semantic_loop_functions.runtime.keys import ADMIN_KEY

_NAME = re.compile(r"[a-z][a-z0-9-]{1,18}[a-z0-9]")  # With a function's, it must fit both clouds.
_LOG_DAYS = (1, 3, 7, 14, 30, 60, 90, 180, 365)  # CloudWatch takes only certain periods.
_LEAST_MEMORY = 256
_MOST_MEMORY = {"aws": 10_240, "gcp": 4096}  # Google allows no more beside one processor.


def add_arguments(parser: ArgumentParser) -> None:
    option = parser.add_argument
    option("cloud", choices=("aws", "gcp"))
    option("--region", help="default: the one that the cloud's own tools are set to")
    option("--project", help="the Google Cloud project (default: gcloud's)")
    option("--name", default=Target.name, help="starts each resource's name (default: %(default)s)")
    option("--only", nargs="+", action="extend", metavar="FUNCTION", help="just these functions")
    option("--python", choices=PYTHONS, help="the functions' Python (default: this one)")
    option(
        "--memory", type=int, metavar="MB", help="give every function this much (default: its own)"
    )
    option("--arm", action="store_true", help="run on Lambda's Arm processors")
    option(
        "--log-days",
        type=int,
        choices=_LOG_DAYS,
        default=Target.log_days,
        help="how long logs are kept (default: %(default)s)",
    )
    option("--dry-run", action="store_true", help="print the plan, and change nothing")
    option("--build-only", action="store_true", help="write the bundles; this needs no account")
    option("--out", type=Path, metavar="DIR", help="where --build-only writes them")
    option("--destroy", action="store_true", help="remove what was deployed, but never the data")
    option("--yes", action="store_true", help="with --destroy, do not ask first")


def run(arguments: Namespace) -> None:
    _check(arguments)
    options = ("cloud", "name", "region", "project", "python", "arm", "log_days")
    target = Target(**{name: getattr(arguments, name) for name in options})
    definition = {} if arguments.destroy else load_definition()
    functions = _chosen(arguments.only)
    if arguments.memory:
        functions = [replace(function, memory_mb=arguments.memory) for function in functions]
    deployment = Deployment(target, functions, definition, read_settings())
    if arguments.build_only:
        _build(deployment, arguments)
    elif arguments.destroy:
        _destroy(deployment, arguments)
    elif arguments.dry_run:
        _preview(deployment, arguments)
    else:
        _deploy(deployment, arguments)


def _check(arguments: Namespace) -> None:
    if not _NAME.fullmatch(arguments.name):
        raise ValidationError("--name: use 3 to 20 small letters, digits and inner hyphens")
    if arguments.cloud == "aws" and arguments.name.startswith(("aws", "ssm")):
        raise ValidationError("--name: Parameter Store reserves those that start with aws or ssm")
    if arguments.build_only != bool(arguments.out):
        raise ValidationError("--build-only and --out DIR go together")
    if arguments.build_only and (arguments.dry_run or arguments.destroy):
        raise ValidationError("--build-only goes with neither --dry-run nor --destroy")
    if arguments.arm and arguments.cloud != "aws":
        raise ValidationError("--arm is for aws")
    if arguments.project and arguments.cloud != "gcp":
        raise ValidationError("--project is for gcp")
    most = _MOST_MEMORY[arguments.cloud]
    if arguments.memory is not None and not _LEAST_MEMORY <= arguments.memory <= most:
        raise ValidationError(f"--memory: give megabytes, from {_LEAST_MEMORY} to {most}")


def _chosen(only: list[str] | None) -> list[Function]:
    known = {function.name: function for function in discover()}
    names = ",".join(only or known).split(",")
    for name in names:
        if name not in known:
            raise ValidationError(f"--only {name}: {unknown_name(name, known, 'function')}")
    return [known[name] for name in dict.fromkeys(names)]


def _build(deployment: Deployment, arguments: Namespace) -> None:
    bundles = [
        {
            "function": bundle.function.name,
            "path": str(bundle.path),
            "python": bundle.platform.python,
            "sha256": bundle.sha256.hex(),
        }
        for bundle in deployment.build(arguments.out)
    ]
    if arguments.json:
        print_json({"bundles": bundles})
    else:
        print_table(["Function", "Bundle", "Python", "SHA-256"], ([*b.values()] for b in bundles))


def _preview(deployment: Deployment, arguments: Namespace) -> None:
    """With no account or settings to compare with, it shows what a first deploy would make."""
    try:
        with TemporaryDirectory() as scratch:
            steps, problems = _steps(deployment.plan(Path(scratch))), []
    except UnreadyError as error:
        steps = [{"action": "create", "subject": subject} for subject in deployment.outline()]
        problems = error.problems
    if arguments.json:
        print_json({"changes": steps, "problems": problems})
        return
    _show_functions(deployment)
    _show_steps(steps)
    if problems:
        heading = "\nThat is only the outline of a first deploy. To deploy, mend these:"
        note("\n- ".join([heading, *problems]), style="yellow")


def _deploy(deployment: Deployment, arguments: Namespace) -> None:
    with TemporaryDirectory() as scratch:
        changes = deployment.plan(Path(scratch))
        deployment.apply(changes)
    note("Checking each function…" if changes else "Nothing has changed. Checking each function…")
    with httpx.Client() as client:
        addresses = deployment.verify(client)

    if arguments.json:
        print_json({"changes": _steps(changes), "functions": addresses})
    else:
        rows = [(each.function, each.url, _health(each)) for each in addresses]
        print_table(["Function", "Address", "Health"], rows)
    if unwell := [each.function for each in addresses if each.problem]:
        raise UnavailableError(f"deployed, but not healthy: {', '.join(unwell)}; see their logs")
    if not arguments.json:
        say(f"\nTry it, with {ADMIN_KEY} exported:")
        say(f'curl -H "Authorization: Bearer ${ADMIN_KEY}" {addresses[-1].url}/health')
        _show_script_tag({each.function: escape(each.url) for each in addresses})


def _show_script_tag(urls: dict[str, str]) -> None:
    """Each function has a host of its own here, so the script cannot work out that of ingest."""
    if {"select", "ingest"} <= urls.keys():
        say("\nOn a website, with a publishable key:")
        say(
            f'<script src="{urls["select"]}/script.js" data-ingest="{urls["ingest"]}"'
            ' data-key="KEY"></script>'
        )


def _destroy(deployment: Deployment, arguments: Namespace) -> None:
    changes = deployment.plan_destruction(whole=not arguments.only)
    if arguments.json:
        print_json({"changes": _steps(changes)})
    else:
        _show_steps(_steps(changes))
    if arguments.dry_run or not changes:
        return
    if not arguments.yes:
        note(f"The database stays as it is. To go on, type {arguments.name}:", style="")
        if sys.stdin is None or sys.stdin.readline().strip() != arguments.name:
            raise ValidationError("nothing was deleted; type the name when asked, or pass --yes")
    deployment.apply(changes)
    note(f"Deleted {counted(len(changes), 'resource')}.")


def _show_functions(deployment: Deployment) -> None:
    rows = [
        (
            function.name,
            f"{function.memory_mb} MB",
            f"{function.timeout_seconds} s",
            function.schedule and f"every {function.schedule.every_minutes} min",
            ", ".join(deployment.secrets(function)),
        )
        for function in deployment.functions
    ]
    print_table(["Function", ">Memory", ">Timeout", "Schedule", "Secrets"], rows)
    say()


def _health(address: Address) -> str:
    return (address.problem or "ok") if address.checked else "not checked: emulated"


def _show_steps(steps: list[dict[str, str]]) -> None:
    for step in steps:
        say(f"{step['action']} {step['subject']}")
    if not steps:
        say("There is nothing to change.")


def _steps(changes: list[Change]) -> list[dict[str, str]]:
    return [{"action": change.action, "subject": change.subject} for change in changes]
